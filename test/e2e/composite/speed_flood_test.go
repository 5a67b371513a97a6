//go:build e2e

package composite

import (
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// probes is how many XRs are timed, one after the other.
	probes  = 21
	waiting = "fnpipe_controller_waiting_composites{"
)

// measureFlood times new XRs while another namespace has more passes due than it has workers.
func measureFlood(w *world, p *process) {
	quiet, flooder := w.timeProbes("quiet", func() bool { return true }), w.in(w.name+"-flood")
	for _, flood := range []struct {
		name, what string
		count      int
	}{{"endless", "templates that never end", 100}, {"busy", "new XRs", composites}} {
		must(w, applyMany(install, flood.count, func(i int) *object {
			xr := flooder.ref(w.group+"/v1", "Thing", fmt.Sprint(flood.name, "-", i))
			xr.Object["spec"] = map[string]any{flood.name: true}
			return xr
		}))
		flooded := w.timeProbes(flood.name, func() bool { return p.metric(w, waiting) > 0 })
		report("with one tenant flooding (%d %s), another's XR is Ready in %s, and in %s when it is quiet; ratio %.2f (goal: 2)",
			flood.count, flood.what, flooded, quiet, flooded.Seconds()/quiet.Seconds())
		if flood.name == "endless" {
			must(w, install.DeleteAllOf(w.Context(), flooder.ref(w.group+"/v1", "Thing", ""), client.InNamespace(flooder.name)))
		}
	}
}

// timeProbes returns the median time from creating an XR until it is Ready, of those that end while a condition lasts.
func (w *world) timeProbes(prefix string, lasts func() bool) time.Duration {
	var times []time.Duration
	changes := w.watch("Thing")
	for i := range probes {
		start := time.Now()
		probe := w.thing(fmt.Sprint(prefix, "-probe-", i), `{}`)
		w.until(changes, func(xr *object) bool { return xr.GetName() == probe.GetName() && isReady(xr) })
		took := time.Since(start).Round(100 * time.Microsecond)
		if !lasts() {
			break
		}
		times = append(times, took)
	}
	if len(times) == 0 {
		w.Fatalf("the flood %q was over before one XR was Ready", prefix)
	}
	slices.Sort(times)
	return times[len(times)/2]
}
