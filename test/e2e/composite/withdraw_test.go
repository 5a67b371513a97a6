//go:build e2e

package composite

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// withOneThing returns a definition, its CRD, an XR and the ConfigMap that has the XR's value.
func (w *world) withOneThing() (definition, crd, xr, made *object) {
	definition = w.define("Namespaced")
	w.compose("", step(`{{ template "map" (list "made" $xr.spec.value) }}`, never, ""))
	xr, made = w.thing("a", `{value: one}`), w.configMap("made")
	w.awaitCondition(xr, "Ready", "True")
	return definition, w.ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", definition.GetName()), xr, made
}

func TestADeletedDefinitionWaitsForItsXRs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	definition, crd, xr, made := w.withOneThing()
	// This is how Argo CD prunes, and it has the garbage collector delete all that the definition owns.
	w.delete(definition, client.PropagationPolicy(metav1.DeletePropagationForeground))
	w.awaitCondition(definition, "Established", "False", "WaitingForCompositeResources", "1 left, such as $NAME/a")
	w.patch(xr, `{spec: {value: two}}`)
	w.await(made, "{.data.value}", "two")
	w.expect(crd, "{.metadata.deletionTimestamp}", "")

	w.delete(xr)
	w.awaitGone(made, definition, crd)
}

func TestAnOrphaningDefinitionLeavesItsXRsToTheNext(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	definition, _, xr, made := w.withOneThing()
	uid := w.get(made, "{.metadata.uid}")
	w.delete(definition, client.PropagationPolicy(metav1.DeletePropagationOrphan))
	w.awaitGone(definition)
	w.expect(xr, "{.metadata.finalizers}{.metadata.deletionTimestamp}", "")

	w.apply(fmt.Sprintf(thingDefinition, "Namespaced"))
	w.patch(xr, `{spec: {value: two}}`)
	w.await(made, "{.data.value} {.metadata.uid}", "two "+uid)
	w.expect(xr, "{.metadata.finalizers[*]}", "fnpipe.dev/composite")
}

func TestDeletingTheCRDOfXRsLeavesWhatTheyComposed(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"running", "away"} {
		t.Run("the controller is "+when, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			controller := w.start()
			definition, crd, xr, made := w.withOneThing()
			uid, crdUID := w.get(made, "{.metadata.uid}"), w.get(crd, "{.metadata.uid}")
			if when == "away" {
				controller.kill()
			}
			w.patch(crd, `{metadata: {annotations: {fnpipe.dev/release: "true"}}}`)
			w.delete(crd)
			if when == "away" {
				w.await(xr, "{.metadata.deletionGracePeriodSeconds}", "0")
				w.start()
			}
			w.awaitThat(crd, "{.metadata.uid}", "a new one", func(got string) bool { return got != crdUID })
			w.awaitCondition(definition, "Established", "True")
			w.expect(made, "{.metadata.uid}{.metadata.ownerReferences}", uid)
		})
	}
}
