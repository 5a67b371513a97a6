//go:build e2e

package composite

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// eachName composes a ConfigMap for each of spec.names.
const eachName = `{{ range $xr.spec.names }}{{ template "map" list . "composed" }}{{ end }}`

func TestAFailedPipelineChangesNothing(t *testing.T) {
	w, _ := running(t, "Namespaced", "--runner="+freeAddress(t), "--runner-credentials="+tokenOnly(t))
	first := step(eachName+`{{ template "value" $xr.spec.value }}{{ if $xr.spec.fail }}{{ fail "out of cheese" }}{{ end }}`, never, "")
	w.compose("", first, `{step: last, functionRef: {name: $NAME}}`)
	function := w.apply(`{apiVersion: fnpipe.dev/v1alpha1, kind: Function, spec: {package: "xpkg.crossplane.io/crossplane-contrib/function-auto-ready:v0.5.0"},
  metadata: {name: $NAME, annotations: {render.crossplane.io/runtime: Development}}}`)
	xr := w.thing("a", `{names: [old], value: before}`)
	w.await(xr, "{.status.value}", "before")
	unchanged := func() {
		t.Helper()
		w.expect(w.configMap("old"), "{.data.value}", "composed")
		must(t, absent(w.configMap("new")))
		w.expect(xr, "{.status.value} {.spec.crossplane.resourceRefs[*].name}", "before old")
	}

	w.patch(xr, `{spec: {names: [new], value: after, fail: true}}`)
	w.awaitCondition(xr, "Synced", "False", "out of cheese")
	w.awaitEvent("out of cheese")
	unchanged()

	w.patch(function, `{spec: {package: "`+install.Registry+`/elsewhere:v1"}}`)
	w.awaitCondition(w.composition(), "Revised", "False", "cannot reach the runner")
	unchanged()

	// The XR goes on with the revision that it has.
	w.patch(xr, `{spec: {fail: false}}`)
	w.await(xr, "{.status.value} {.spec.crossplane.resourceRefs[*].name}", "after new")
	w.patch(xr, `{spec: {value: 7}}`)
	w.awaitCondition(xr, "Synced", "False", "status is refused", "status.value")
}

func TestWhatOthersControlIsLeftAlone(t *testing.T) {
	w, _ := running(t, "Namespaced")
	w.compose("", step(eachName, never, ""))
	first := w.thing("first", `{names: [shared, taken]}`)
	w.awaitCondition(first, "Ready", "True")
	shared, taken := w.configMap("shared"), w.configMap("taken")
	version := w.get(shared, "{.metadata.resourceVersion}")

	// Its references name what is not its own, as those of a copied manifest would.
	loose := w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: loose, namespace: $NAME}}`)
	second := w.thing("second", `{names: [shared, own], crossplane: {resourceRefs: [
  {apiVersion: v1, kind: ConfigMap, name: taken, resourceName: taken}, {apiVersion: v1, kind: ConfigMap, name: loose, resourceName: loose},
  {apiVersion: v1, kind: Namespace, name: $NAME}, {apiVersion: gone.$GROUP/v1, kind: Gone, name: x}]}}`)
	w.awaitCondition(second, "Synced", "False", `"shared"`, "controlled by Thing first")
	w.awaitCondition(second, "Ready", "False")
	w.expect(second, "{.spec.crossplane.resourceRefs[*].name}", "own")
	w.delete(second)
	w.awaitGone(second, w.configMap("own"))
	w.expect(shared, "{.metadata.resourceVersion}", version)
	w.expect(taken, "{.metadata.ownerReferences[*].name}", "first")

	w.patch(taken, `{metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: loose, controller: true, uid: `+string(loose.GetUID())+`}]}}`)
	w.awaitCondition(first, "Synced", "False", "controlled by ConfigMap loose")
	w.delete(first)
	w.awaitGone(first, shared)
	w.expect(taken, "{.metadata.ownerReferences[*].name}", "loose")
}

func TestANamespacedXRStaysInItsNamespace(t *testing.T) {
	w, _ := running(t, "Namespaced")
	w.grant("", "namespaces")
	w.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: $NAME-other}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: private, namespace: $NAME-other, labels: {in: $NAME}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: declared, namespace: $NAME-other}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: near, namespace: $NAME, labels: {in: $NAME}}}`)
	w.compose("", step(`
{{ with $xr.spec.ask }}
---
{apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1, kind: ExtraResources, requirements: {asked: {{ toJson . }} } }
{{ end }}
{{ with $xr.spec.make }}
---
{apiVersion: v1, kind: {{ . }}, metadata: {name: $NAME-made, namespace: $NAME-other, annotations: { {{ setResourceNameAnnotation "made" }} } } }
{{ end }}
{{ $names := list }}
{{ range $key := list "declared" "asked" }}{{ range getExtraResources $ $key }}{{ $names = append $names .resource.metadata.name }}{{ end }}{{ end }}
{{ template "value" join " " $names }}`, never,
		`, requirements: {requiredResources: [{requirementName: declared, apiVersion: v1, kind: ConfigMap, namespace: $NAME-other, name: declared}]}`))

	byLabel := w.thing("by-label", `{make: ConfigMap, ask: {apiVersion: v1, kind: ConfigMap, matchLabels: {in: $NAME}}}`)
	elsewhere := w.thing("elsewhere", `{ask: {apiVersion: v1, kind: ConfigMap, namespace: $NAME-other, matchName: private}}`)
	readsWide := w.thing("reads-wide", `{ask: {apiVersion: v1, kind: Namespace, matchName: $NAME}}`)
	makesWide := w.thing("makes-wide", `{make: Namespace}`)
	w.await(byLabel, "{.status.value}", "declared near")
	w.expect(w.configMap(w.name+"-made"), "{.metadata.namespace}", "$NAME")
	w.awaitCondition(elsewhere, "Synced", "False", "may not read ConfigMap in namespace $NAME-other")
	w.awaitCondition(readsWide, "Synced", "False", "may not read the cluster-scoped kind Namespace")
	w.awaitCondition(makesWide, "Synced", "False", "cannot compose a cluster-scoped kind")
	must(t, absent(w.ref("v1", "Namespace", w.name+"-made")))
}

func TestDroppedResources(t *testing.T) {
	w, _ := running(t, "Namespaced")
	template := step(eachName+`{{ with $xr.spec.extra }}
---
{apiVersion: v1, kind: {{ .kind }}, data: {{ toJson .data }}, metadata: {name: extra, annotations: { {{ setResourceNameAnnotation .as }} } } }
{{ end }}`, never, "")
	w.compose("", template)
	xr := w.thing("a", `{names: [a, b, c, d]}`)
	w.awaitCondition(xr, "Ready", "True")

	// Nothing goes until the rest is in place.
	w.patch(xr, `{spec: {names: [b, c, d, e], extra: {kind: ConfigMap, as: one, data: {"bad key": x}}}}`)
	w.awaitCondition(xr, "Synced", "False", "bad key")
	w.expect(w.configMap("a"), "{.data.value}", "composed")
	w.expect(w.configMap("e"), "{.data.value}", "composed")
	w.patch(xr, `{spec: {extra: {data: null}}}`)
	w.awaitGone(w.configMap("a"))
	w.awaitEvent("Deleted ConfigMap " + w.name + "/a")

	// A new name in the pipeline keeps the object, and a new kind replaces it.
	extra := w.configMap("extra")
	uid := w.get(extra, "{.metadata.uid}")
	w.patch(xr, `{spec: {extra: {as: two}}}`)
	w.await(extra, "{.metadata.annotations.*} {.metadata.uid}", "two "+uid)
	w.patch(xr, `{spec: {extra: {kind: Secret}}}`)
	w.awaitGone(extra)
	w.expect(w.ref("v1", "Secret", "extra"), "{.metadata.name}", "extra")

	w.compose(", resourceRemoval: RequireApproval", step(eachName+`{{ template "value" "holding" }}`, never, ""))
	w.awaitCondition(xr, "DeletionsHeld", "True", "Secret $NAME/extra")
	w.patch(xr, `{spec: {names: [e]}}`)
	w.awaitCondition(xr, "DeletionsHeld", "True", "ConfigMap $NAME/b", "ConfigMap $NAME/c", "ConfigMap $NAME/d")
	w.patch(xr, `{metadata: {annotations: {fnpipe.dev/approve-deletion: `+w.get(w.configMap("b"), "{.metadata.uid}")+`}}}`)
	w.awaitGone(w.configMap("b"))
	uid = w.get(w.configMap("c"), "{.metadata.uid}")
	w.patch(xr, `{spec: {names: [c, e]}}`)
	const held = `{.status.conditions[?(@.type=="DeletionsHeld")].message}`
	w.awaitThat(xr, held, "only d and extra", func(got string) bool { return strings.Count(got, w.name+"/") == 2 })
	_, approval, _ := strings.Cut(w.get(xr, held), "approve-deletion=")
	w.patch(xr, `{metadata: {annotations: {fnpipe.dev/approve-deletion: "`+approval+`"}}}`)
	w.await(xr, held+"{.spec.crossplane.resourceRefs[*].name}", "c e")
	w.expect(w.configMap("c"), "{.metadata.uid}", uid)

	// Deleting the XR waits for what it composed, and needs no approval.
	w.patch(w.configMap("e"), `{metadata: {finalizers: [example.org/slow]}}`)
	w.delete(xr)
	w.awaitCondition(xr, "Ready", "False", "Deleting", "Waiting for ConfigMap $NAME/e")
	w.patch(w.configMap("e"), `{metadata: {finalizers: null}}`)
	w.awaitGone(xr, w.configMap("c"))

	orphaning := w.thing("orphaning", `{names: [kept]}`)
	w.awaitCondition(orphaning, "Ready", "True")
	w.delete(orphaning, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	w.awaitGone(orphaning)
	w.expect(w.configMap("kept"), "{.data.value}", "composed")
}
