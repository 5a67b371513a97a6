//go:build e2e

package composite

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

var speed = flag.Bool("speed", false, "measure the controller")

const (
	composites, resourcesEach = 500, 5
	members                   = 1000
	jobs                      = 60
	// clients is how many requests the plain client has under way.
	clients = 32
	// restFor is longer than the functions' TTL, so every pipeline runs within it.
	restFor = 70 * time.Second
)

// TestSpeed prints figures and judges none. One controller bears all of the load, which stays to the end.
func TestSpeed(t *testing.T) {
	if !*speed {
		t.Skip("run it with: make bench-controller")
	}
	w := newWorld(t)
	definition := w.define("Namespaced")
	w.applyExample("", "rbac.yaml", "definition.yaml", "composition.yaml")
	w.compose("", step(fmt.Sprintf(`{{ if $xr.spec.endless }}{{ range 1000000 }}{{ $_ := bcrypt "x" }}{{ end }}{{ end }}{{ if $xr.spec.counts }}
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements: {members: {apiVersion: fnpipe.dev/v1alpha1, kind: Object, matchLabels: {fnpipe.dev/owned-by-collection: many} } }
{{ template "value" (toString (len (getExtraResources . "members"))) }}
{{ else }}{{ range until %d }}
---
{apiVersion: v1, kind: ConfigMap, data: {value: x}, metadata: {name: {{ $xr.metadata.name }}-{{ . }}, annotations: { {{ setResourceNameAnnotation (print "map-" .) }} } } }
{{ end }}{{ end }}`, resourcesEach), "60s", ""), `{step: ready, functionRef: {name: function-auto-ready}}`)
	profiles := freeAddress(t)
	p := w.startWith(nil, asController(t), "--pprof-address="+profiles, "--watch-namespace="+w.name+"-flood")
	t.Logf("profiles are at http://%s/debug/pprof/", profiles)
	w.awaitCondition(definition, "Established", "True")
	w.awaitCondition(w.thing("warm", `{}`), "Ready", "True")
	w.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: $NAME-plain}}`)
	w.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: $NAME-flood}}`)
	for _, part := range []struct {
		name    string
		measure func(*world, *process)
	}{{"burst", measureBurst}, {"rest", measureRest}, {"jobs", measureJobs}} {
		t.Run(part.name, func(t *testing.T) { part.measure(&world{T: t, name: w.name, group: w.group}, p) })
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	must(t, err)
	var peak int
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(line, &peak)
	must(t, err)
	report("peak resident memory: %d MiB (goal: 300)", peak>>10)
	// This comes last, since its XRs are no part of the goal for memory.
	t.Run("flood", func(t *testing.T) { measureFlood(&world{T: t, name: w.name, group: w.group}, p) })
}

func report(format string, args ...any) { fmt.Printf("speed: "+format+"\n", args...) }

const requests = "rest_client_requests_total{"

func measureBurst(w *world, p *process) {
	const cpu = "process_cpu_seconds_total"
	plain := w.timePlainClient()
	requestsBefore, passesBefore, cpuBefore := p.metric(w, requests), p.metric(w, passes), p.metric(w, cpu)
	composed := w.timeComposites()
	report("%d XRs of %d resources are Ready in %s; a plain client applies the resources in %s; ratio %.2f (goal: 3)",
		composites, resourcesEach, composed.Round(time.Millisecond), plain.Round(time.Millisecond), composed.Seconds()/plain.Seconds())
	report("each XR took %.1f API requests, %.1f passes and %.1f ms of the controller's CPU", (p.metric(w, requests)-requestsBefore)/composites,
		(p.metric(w, passes)-passesBefore)/composites, (p.metric(w, cpu)-cpuBefore)*1000/composites)
}

func measureRest(w *world, p *process) {
	w.collect()
	for last := -1.0; last != p.metric(w, requests); time.Sleep(3 * time.Second) {
		last = p.metric(w, requests)
	}
	requestsBefore, passesBefore := p.metric(w, requests), p.metric(w, passes)
	time.Sleep(restFor)
	report("at rest for %s with a collection of %d: %v API requests (goal: 0), %v passes",
		restFor, members, p.metric(w, requests)-requestsBefore, p.metric(w, passes)-passesBefore)
}

func measureJobs(w *world, _ *process) {
	delays := w.timeJobs()
	report("a new Job shows in the XR's status: median %s, 95th percentile %s (goal: 1s), longest %s, of %d",
		delays[jobs/2], delays[jobs*95/100-1], delays[jobs-1], jobs)
}

func applyMany(c client.Client, n int, nth func(i int) *object) error {
	var requests errgroup.Group
	requests.SetLimit(clients)
	for i := range n {
		requests.Go(func() error {
			return c.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(nth(i)), client.FieldOwner("test"))
		})
	}
	return requests.Wait()
}

// timePlainClient applies what the XRs will compose, with the controller's
// credentials, in a namespace that nothing watches.
func (w *world) timePlainClient() time.Duration {
	plain, err := client.New(asController(w.T), client.Options{Mapper: install.RESTMapper()})
	must(w, err)
	parent := w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: owner, namespace: $NAME-plain}}`)
	owners := []metav1.OwnerReference{*metav1.NewControllerRef(parent, parent.GroupVersionKind())}
	start := time.Now()
	err = applyMany(plain, composites*resourcesEach, func(i int) *object {
		owner, name := fmt.Sprint("xr-", i/resourcesEach), fmt.Sprint(i%resourcesEach)
		o := w.configMap(owner + "-" + name)
		o.SetNamespace(w.name + "-plain")
		o.SetLabels(map[string]string{"crossplane.io/composite": owner})
		o.SetAnnotations(map[string]string{"crossplane.io/composition-resource-name": "map-" + name})
		o.SetOwnerReferences(owners)
		o.Object["data"] = map[string]any{"value": "x"}
		return o
	})
	must(w, err)
	return time.Since(start)
}

// timeComposites counts from before the first XR is created.
func (w *world) timeComposites() time.Duration {
	changes := w.watch("Thing")
	start := time.Now()
	var creating errgroup.Group
	creating.Go(func() error {
		return applyMany(install, composites, func(i int) *object { return w.ref(w.group+"/v1", "Thing", fmt.Sprint("xr-", i)) })
	})
	defer func() { must(w, creating.Wait()) }()
	ready := map[string]bool{}
	w.until(changes, func(xr *object) bool {
		if isReady(xr) && xr.GetName() != "warm" {
			ready[xr.GetName()] = true
		}
		return len(ready) == composites
	})
	return time.Since(start)
}

func isReady(xr *object) bool {
	conditions, _, _ := unstructured.NestedSlice(xr.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(item any) bool {
		c := item.(map[string]any)
		return c["type"] == "Ready" && c["status"] == "True"
	})
}

// collect makes a collection, and an XR that requires all its members.
func (w *world) collect() {
	err := applyMany(install, members, func(i int) *object {
		o := w.configMap(fmt.Sprint("observed-", i))
		o.SetLabels(map[string]string{"observed": "yes"})
		return o
	})
	must(w, err)
	counter := w.thing("counter", `{counts: true}`)
	collection := w.apply(`{apiVersion: fnpipe.dev/v1alpha1, kind: ObservedObjectCollection, metadata: {name: many, namespace: $NAME},
  spec: {observeObjects: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {observed: "yes"}}}}}`)
	w.awaitCondition(collection, "Ready", "True")
	w.await(counter, "{.status.value}", fmt.Sprint(members))
}

// timeJobs starts real Jobs of the example's CronJob, one a second, and returns the delays in order of length.
func (w *world) timeJobs() (delays []time.Duration) {
	task := w.apply(`{apiVersion: $GROUP/v1, kind: ScheduledTask, metadata: {name: task, namespace: $NAME},
  spec: {schedule: "0 0 29 2 *", image: "` + install.Registry + `/busybox", command: ["true"]}}`)
	w.awaitCondition(task, "Ready", "True")
	cronJob := w.ref("batch/v1", "CronJob", "task")
	spec, uid := w.get(cronJob, "{.spec.jobTemplate.spec}"), w.get(cronJob, "{.metadata.uid}")
	changes := w.watch("ScheduledTask")
	for i := range jobs {
		start := time.Now()
		job := w.apply(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, spec: %s, metadata: {name: task-%d, namespace: $NAME,
  ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: task, uid: %s, controller: true}]}}`, spec, i, uid))
		w.until(changes, func(xr *object) bool {
			_, shown, _ := unstructured.NestedString(xr.Object, "status", "jobs", job.GetName())
			return shown
		})
		delays = append(delays, time.Since(start).Round(time.Millisecond))
		time.Sleep(time.Until(start.Add(time.Second)))
	}
	slices.Sort(delays)
	return delays
}

// watch goes on where it left off when the API server drops it, as that does in a burst.
func (w *world) watch(kind string) <-chan watch.Event {
	list := func() *unstructured.UnstructuredList {
		return &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": w.group + "/v1", "kind": kind + "List"}}
	}
	now := list()
	must(w, install.List(w.Context(), now, client.InNamespace(w.name), client.Limit(1)))
	changes, err := watchtools.NewRetryWatcherWithContext(w.Context(), now.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return install.Watch(ctx, list(), &client.ListOptions{Namespace: w.name, Raw: &options})
		},
	})
	must(w, err)
	return changes.ResultChan()
}

func (w *world) until(changes <-chan watch.Event, done func(*object) bool) {
	for {
		select {
		case event := <-changes:
			o, ok := event.Object.(*object)
			if !ok {
				w.Fatalf("the watch ended: %v", event.Object)
			} else if done(o) {
				return
			}
		case <-time.After(e2e.Patience):
			w.Fatalf("nothing changed for %s", e2e.Patience)
		}
	}
}
