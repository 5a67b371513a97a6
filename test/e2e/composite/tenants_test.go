//go:build e2e

package composite

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// mishaps is a template that does what an XR's spec asks, and then composes a ready ConfigMap in the XR's namespace.
const mishaps = `{{ if $xr.spec.hungry }}{{ $kept := list }}{{ range 10000 }}{{ $kept = append $kept (repeat 8000000 "x") }}{{ end }}{{ end }}
{{ range int $xr.spec.many }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: many-{{ . }}, annotations: { {{ setResourceNameAnnotation (print "map-" .) }} } } }
{{ end }}
{{ template "map" list $xr.metadata.name "x" }}`

// in returns the same world from another namespace.
func (w *world) in(namespace string) *world { return &world{T: w.T, name: namespace, group: w.group} }

func deployedController(t *testing.T) corev1.Pod {
	var replicas corev1.PodList
	must(t, install.List(t.Context(), &replicas, client.InNamespace(install.System), client.MatchingLabels{"app.kubernetes.io/name": "fnpipe-controller"}))
	return replicas.Items[0]
}

func deployedMetrics(t *testing.T) string {
	return e2e.Must(e2e.Kubectl("", "get", "--raw", "/api/v1/namespaces/"+install.System+"/pods/"+deployedController(t).Name+":9464/proxy/metrics"))(t)
}

func TestAHungryTemplateAndAHugeOneFailAlone(t *testing.T) {
	t.Parallel()
	w := deployedWorld(t)
	w.define("Namespaced")
	w.compose("", step(mishaps, never, ""))
	hungry, huge := w.thing("hungry", `{hungry: true}`), w.thing("huge", `{many: 100000}`)
	w.awaitCondition(w.in(deployedToo).thing("modest", `{}`), "Ready", "True")
	w.awaitCondition(hungry, "Synced", "False", "ran out of memory at 1Gi")
	w.delete(hungry)
	w.awaitCondition(huge, "Synced", "False", "output is over the limit")
	w.delete(huge)

	if restarts := deployedController(t).Status.ContainerStatuses[0].RestartCount; restarts > 0 {
		t.Errorf("the controller has restarted %d times", restarts)
	}
	if !regexp.MustCompile(`fnpipe_worker_restarts_total\{reason="out_of_memory"\} [1-9]`).MatchString(deployedMetrics(t)) {
		t.Error("no restart of a worker was counted")
	}
}

func TestHungFunctionsStopNoNeighbourAndNoDeletion(t *testing.T) {
	t.Parallel()
	w := deployedWorld(t)
	definition := w.define("Namespaced")
	image, err := install.BuildImage(w.name+"/sleeper:v1", e2e.Module+"/test/e2e/runner/testfn", "composition")
	must(t, err)
	// All the calls go to one pod, which the hung ones fill.
	config := w.apply(`{apiVersion: fnpipe.dev/v1alpha1, kind: FunctionConfig, metadata: {name: sleeper, namespace: ` + install.Functions + `},
  spec: {image: sleeper, prefixes: ["` + install.Registry + `/$NAME"], podExecutor: {maxParallelExecutions: 1}}}`)
	w.await(config, "{.status.runner.appliedGeneration}", "1")
	w.apply(`{apiVersion: fnpipe.dev/v1alpha1, kind: Function, metadata: {name: $NAME-sleeper}, spec: {package: "` + image + `"}}`)
	w.compose("", step(mishaps, never, ""), `{step: sleep, functionRef: {name: $NAME-sleeper}}`)

	const hang = `{spec: {sleep: 1h}}`
	first, last := w.thing("first", `{}`), w.thing("last", `{}`)
	w.awaitCondition(first, "Ready", "True")
	w.awaitCondition(last, "Ready", "True")
	w.patch(first, hang)
	for i := range 20 {
		w.thing(fmt.Sprint("hung-", i), `{sleep: 1h}`)
	}
	w.patch(last, hang)
	e2e.Eventually(t, func() error {
		if want := fmt.Sprintf(`fnpipe_controller_waiting_composites{definition=%q} 6`, definition.GetName()); !strings.Contains(deployedMetrics(t), want) {
			return fmt.Errorf("the metrics lack %s", want)
		}
		return nil
	})

	other := w.in(deployedToo)
	xr := other.thing("punctual", `{}`)
	w.awaitCondition(xr, "Ready", "True")
	// One is in another namespace, one waits for a worker, and one has a pass that hangs.
	for _, xr := range []*object{xr, last, first} {
		w.delete(xr)
		w.awaitGone(xr)
	}
	w.awaitGone(other.configMap("punctual"), w.configMap("last"), w.configMap("first"))
	for i := range 20 {
		w.delete(w.ref(w.group+"/v1", "Thing", fmt.Sprint("hung-", i)))
	}
}
