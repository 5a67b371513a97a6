//go:build e2e

package composite

import (
	"fmt"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const uidOf = "{.metadata.uid}"

func (p *process) awaitMetric(t testing.TB, prefix string, want float64) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if got := p.metric(t, prefix); got != want {
			return fmt.Errorf("%s is %v, want %v", prefix, got, want)
		}
		return nil
	})
}

func TestABriefAbsenceDeletesNothing(t *testing.T) {
	w, p := running(t, "Namespaced")
	const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: $NAME}}`
	required := w.apply(settings)
	w.compose("", step(`{{ template "map" list "steady" "x" }}{{ if getExtraResources . "settings" }}{{ template "map" list "dependant" "x" }}{{ end }}`, never,
		`, requirements: {requiredResources: [{requirementName: settings, apiVersion: v1, kind: ConfigMap, namespace: $NAME, name: settings}]}`))
	xr, dependant := w.thing("a", `{}`), w.configMap("dependant")
	w.awaitCondition(xr, "Ready", "True")
	before := w.get(dependant, uidOf)
	w.delete(required)
	w.awaitCondition(xr, "DeletionsHeld", "True", "GracePeriod", "dependant", "1m0s")
	w.apply(settings)
	w.await(xr, `{.status.conditions[?(@.type=="DeletionsHeld")].status}`, "")
	w.expect(dependant, uidOf, before)

	// The clock outlasts the controller, and its end needs no other change.
	w.delete(required)
	w.awaitCondition(xr, "DeletionsHeld", "True", "GracePeriod")
	p.kill()
	p = w.start("--deletion-grace=3s")
	w.awaitGone(dependant)
	p.awaitMetric(t, w.expand(`fnpipe_xr_deletions_total{kind="Thing.$GROUP",reason="GracePeriodOver"}`), 1)
	e2e.WantText(t, string(e2e.Must(os.ReadFile(p.log))(t)), "deleted a composed resource", "ConfigMap "+w.name+"/dependant", before)
}

func TestASchemaThatPrunesASpecDeletesNothing(t *testing.T) {
	w, _ := running(t, "Namespaced")
	w.compose("", step(eachName, never, ""))
	xr := w.thing("a", `{names: [kept]}`)
	w.awaitCondition(xr, "Ready", "True")
	w.patch(w.definitions[0], `{spec: {versions: [{name: v1, served: true, referenceable: true,
  schema: {openAPIV3Schema: {properties: {spec: {type: object, properties: {nmaes: {type: array, items: {type: string}}}}}}}}]}}`)
	w.await(xr, "{.spec.names}", "")
	w.patch(xr, `{metadata: {labels: {touched: "yes"}}}`)
	w.awaitCondition(xr, "DeletionsHeld", "True", "NewDefinition", "kept")
	w.expect(w.configMap("kept"), "{.data.value}", "composed")
}

func TestARenameInAnObjectIsHeld(t *testing.T) {
	w, p := running(t, "Namespaced")
	wrapping := func(name string) string {
		return step(`
---
apiVersion: fnpipe.dev/v1alpha1
kind: Object
metadata: {name: wrapper, annotations: { {{ setResourceNameAnnotation "wrapper" }} } }
spec: {forProvider: {manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: `+name+`} } } }`, never, "")
	}
	w.compose("", wrapping("first"))
	xr, first, second := w.thing("a", `{}`), w.configMap("first"), w.configMap("second")
	w.awaitCondition(w.ref("fnpipe.dev/v1alpha1", "Object", "wrapper"), "Ready", "True")
	w.awaitCondition(xr, "Synced", "True")
	before := w.get(first, uidOf)

	w.wantPlan(w.diff("", w.compositionText("", wrapping("second"))), 1, "change Composition/"+w.group, "hold ConfigMap/first")
	w.compose("", wrapping("second"))
	w.awaitCondition(xr, "Synced", "False", "RenameNotApplied", "ConfigMap $NAME/second in place of ConfigMap $NAME/first")
	w.awaitCondition(w.composition(), "RolledOut", "False", "Halted", "would lose resources")
	w.expect(first, uidOf, before)
	must(t, absent(second))

	w.rollout(0, "approve")
	w.awaitGone(first)
	w.await(second, "{.metadata.name}", "second")
	w.awaitCondition(xr, "Synced", "True")
	p.awaitMetric(t, "fnpipe_xr_deletions_total", 1)
}

func TestOnlyItsOwnIsTakenOverAndNothingIsLostToAReplace(t *testing.T) {
	w, _ := running(t, "Namespaced", "--max-resources=5")
	w.compose("", step(eachName+`
{{ $old := dig "resources" "login" "resource" "data" "password" "" .observed }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ dig "resources" "login" "resource" "metadata" "name" (print "x" (randAlpha 8 | lower)) .observed }},
  annotations: { {{ setResourceNameAnnotation "login" }}, gotemplating.fn.crossplane.io/ready: "True" } }
data: {password: {{ $old | default (randAlpha 12 | b64enc) }} }`, never, ""))
	logins := func() (all string) {
		for _, o := range w.list("v1", "Secret", client.MatchingLabels{"crossplane.io/composite": "a"}) {
			all += fmt.Sprint(o.GetUID(), o.Object["data"])
		}
		return all
	}

	helm := w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: release, namespace: $NAME, labels: {app.kubernetes.io/managed-by: Helm}}, data: {value: theirs}}`)
	intruder := w.thing("release", `{names: [release]}`)
	w.awaitCondition(intruder, "Synced", "False", "already exists", "fnpipe.dev/adopt=Thing/release")
	w.delete(intruder)
	w.awaitGone(intruder)
	w.expect(helm, "{.metadata.resourceVersion}", helm.GetResourceVersion())

	xr := w.thing("a", `{names: [main], crossplane: {compositionUpdatePolicy: Manual}}`)
	w.awaitCondition(xr, "Ready", "True")
	before, revision, refs := logins(), w.get(xr, revisionRef), w.get(xr, "{.spec.crossplane.resourceRefs}")
	w.patch(w.composition(), `{metadata: {labels: {edited: "yes"}}}`)
	w.awaitThat(w.composition(), "{.status.latestRevision}", "another", func(got string) bool { return got != revision })
	e2e.Must(e2e.Kubectl(w.expand(`{"apiVersion": "$GROUP/v1", "kind": "Thing", "metadata": {"name": "a", "namespace": "$NAME"},
  "spec": {"names": ["main"], "crossplane": {"compositionUpdatePolicy": "Manual"}}}`), "replace", "--filename=-"))(t)
	w.await(xr, revisionRef+"{.spec.crossplane.resourceRefs}{.metadata.finalizers}", revision+refs+`["fnpipe.dev/composite"]`)
	w.awaitEvent("Recovered the lost references to 2")
	if after := logins(); after != before {
		t.Errorf("the login was %s, and is %s", before, after)
	}

	// A backup has the references and the marks, and neither owners nor a status.
	w.delete(xr, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	w.awaitGone(xr)
	xr = w.thing("a", `{names: [main], crossplane: {resourceRefs: `+refs+`}}`)
	w.await(w.configMap("main"), "{.metadata.ownerReferences[*].uid}", string(xr.GetUID()))
	w.awaitCondition(xr, "Ready", "True")
	if after := logins(); after != before {
		t.Errorf("the login was %s, and is %s once restored", before, after)
	}

	w.patch(xr, `{spec: {names: [b, c, d, e, f]}}`)
	w.awaitCondition(xr, "Synced", "False", "it desires 6 resources", "at most 5")
	must(t, absent(w.configMap("b")))
	w.expect(w.configMap("main"), "{.data.value}", "composed")
}

func TestATypoDeletesNothingOfAComposedXR(t *testing.T) {
	w, _ := running(t, "Namespaced")
	inner := strings.Replace(w.compositionText("", step(eachName, never, "")), "{name: $GROUP}", "{name: inner.$GROUP}", 1)
	outer := func(field string) string {
		return step(`
---
apiVersion: $GROUP/v1
kind: Thing
metadata: {name: inner, annotations: { {{ setResourceNameAnnotation "inner" }} } }
spec: {names: {{ $xr.spec.`+field+` | default list | toJson }}, crossplane: {compositionRef: {name: inner.$GROUP} } }`, never, "")
	}
	w.apply(inner)
	w.compose("", outer("names"))
	xr, child := w.thing("outer", `{names: [a, b], crossplane: {compositionRef: {name: $GROUP}}}`), w.ref(w.group+"/v1", "Thing", "inner")
	w.awaitCondition(child, "Ready", "True")
	w.awaitCondition(xr, "Synced", "True")
	w.patch(xr, `{spec: {names: [a]}}`)
	w.awaitGone(w.configMap("b"))

	w.compose(", rollout: {intervalSeconds: 3600}", outer("nmaes"))
	w.awaitCondition(child, "DeletionsHeld", "True", "NewParentRevision", "ConfigMap $NAME/a", "Composition $GROUP,")
	w.awaitCondition(w.composition(), "RolledOut", "False", "Halted", "takes resources from Thing $NAME/inner")
	w.expect(w.configMap("a"), "{.data.value}", "composed")
	w.rollout(0, "approve")
	w.awaitGone(w.configMap("a"))
}
