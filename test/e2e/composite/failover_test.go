//go:build e2e

package composite

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func (w *world) composedNames() (names []string) {
	for _, o := range w.list("v1", "ConfigMap", client.HasLabels{"crossplane.io/composite"}) {
		names = append(names, o.GetName())
	}
	return names
}

func TestAControllerKilledInTheMiddleOfAnApply(t *testing.T) {
	const total, beforeKill = 20, 7
	w, doomed := running(t, "Namespaced")
	var applies atomic.Int32
	doomed.intercept.Store(new(func(r *http.Request) bool {
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/configmaps/") && applies.Add(1) > beforeKill {
			<-t.Context().Done()
			return false
		}
		return true
	}))
	// The names differ on every run, so only the recorded references can find what was made.
	w.compose("", step(fmt.Sprintf(`{{ range until %d }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: x{{ randAlpha 12 | lower }},
  annotations: { {{ setResourceNameAnnotation (print "map-" .) }}, gotemplating.fn.crossplane.io/ready: "True" } } }
{{ end }}`, total), never, ""))
	xr := w.thing("a", `{}`)
	var early []string
	e2e.Eventually(t, func() error {
		if early = w.composedNames(); len(early) != beforeKill {
			return fmt.Errorf("%d ConfigMaps, want %d", len(early), beforeKill)
		}
		return nil
	})
	doomed.kill()

	w.start()
	w.awaitCondition(xr, "Ready", "True")
	all, recorded := w.composedNames(), strings.Fields(w.get(xr, "{.spec.crossplane.resourceRefs[*].name}"))
	if slices.Sort(recorded); len(all) != total || !slices.Equal(all, recorded) {
		t.Errorf("want %d ConfigMaps, all recorded:\nexisting %q\nrecorded %q", total, all, recorded)
	}
	for _, name := range early {
		if !slices.Contains(all, name) {
			t.Errorf("%s, from before the kill, was replaced", name)
		}
	}
	w.delete(xr)
	w.awaitGone(xr)
	if left := w.composedNames(); len(left) > 0 {
		t.Errorf("leaked %q", left)
	}
}

func TestTwoReplicasElectOneLeader(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.define("Namespaced")
	w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: lease, namespace: $NAME},
  rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: lease, namespace: $NAME},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lease},
  subjects: [{kind: ServiceAccount, name: fnpipe-controller, namespace: fnpipe-system}]}`)
	w.compose("", step(`{{ template "map" list "main" $xr.spec.size }}`, never, ""))
	leader := w.start("--leader-elect")
	xr, main := w.thing("a", `{size: small}`), w.configMap("main")
	w.await(main, "{.data.value}", "small")

	standby := w.start("--leader-elect")
	var tries atomic.Int32
	standby.intercept.Store(new(func(r *http.Request) bool {
		if strings.Contains(r.URL.Path, "/leases/") {
			tries.Add(1)
		}
		return true
	}))
	w.patch(xr, `{spec: {size: medium}}`)
	w.await(main, "{.data.value}", "medium")
	e2e.Eventually(t, func() error {
		if tries.Load() < 2 {
			return fmt.Errorf("the standby has asked for the lease %d times", tries.Load())
		}
		return nil
	})
	if writes := standby.writes(); len(writes) > 0 {
		t.Errorf("the standby wrote: %q", writes)
	}

	leader.kill()
	w.patch(xr, `{spec: {size: large}}`)
	w.await(main, "{.data.value}", "large")

	// A leader that is asked to stop gives the lease up.
	must(t, standby.cmd.Process.Signal(syscall.SIGTERM))
	must(t, standby.cmd.Wait())
	w.expect(w.ref("coordination.k8s.io/v1", "Lease", "fnpipe-controller"), "{.spec.holderIdentity}", "")
	w.start()
}
