//go:build e2e

package composite

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestADefinitionsLife(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.start()
	definition := w.apply(fmt.Sprintf(thingDefinition, "Namespaced"))
	w.awaitCondition(definition, "Established", "False", "forbidden", "docs/controller.md")
	w.grant(w.group, "*")
	w.awaitCondition(definition, "Established", "True")

	w.compose("", step(`{{ template "value" ($xr.spec.size | default "none") }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: made, namespace: $NAME, annotations: { {{ setResourceNameAnnotation "made" }} } } }`, never, ""))
	xr, made := w.thing("a", `{}`), w.ref("v1", "ServiceAccount", "made")
	w.awaitCondition(xr, "Synced", "False", "serviceaccounts is forbidden")
	w.expect(xr, "{.spec.crossplane.resourceRefs}", "[]")
	w.grant("", "serviceaccounts")
	w.awaitCondition(xr, "Synced", "True")

	edited := func(spec string) string {
		return strings.Replace(fmt.Sprintf(thingDefinition, "Namespaced"), "spec: {type: object,", "spec: {type: object, "+spec+",", 1)
	}
	w.apply(edited("properties: {size: {type: string, default: medium}}"))
	w.await(xr, "{.status.value}", "medium")

	// After a bad edit the XRs are still served.
	w.apply(edited("properties: {size: {type: strung}}"))
	w.awaitCondition(definition, "Established", "False", "strung")
	w.patch(xr, `{spec: {size: large}}`)
	w.await(xr, "{.status.value}", "large")

	w.removeDefinitions()
	must(t, absent(made))
	must(t, absent(w.ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things."+w.group)))

	// The same kind comes back with another scope. This client still maps it to the old one.
	w.awaitCondition(w.apply(fmt.Sprintf(thingDefinition, "Cluster")), "Established", "True")
	e2e.Eventually(t, func() error {
		_, err := e2e.Kubectl(w.expand(`{"apiVersion": "$GROUP/v1", "kind": "Thing", "metadata": {"name": "wide"}}`),
			"create", "--raw", w.expand("/apis/$GROUP/v1/things"), "--filename=-")
		return err
	})
	w.await(made, "{.metadata.ownerReferences[*].name}", "wide")
}

func TestADefinitionLeavesAnotherCRDAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	crd := w.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.$GROUP},
  spec: {group: $GROUP, scope: Namespaced, names: {kind: Thing, plural: things},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	w.start()
	w.awaitCondition(w.define("Namespaced"), "Established", "False", "Conflict")
	w.removeDefinitions()
	w.expect(crd, "{.metadata.generation}{.metadata.ownerReferences}{.metadata.deletionTimestamp}", "1")

	misnamed := w.ref("fnpipe.dev/v1alpha1", "CompositeResourceDefinition", "other")
	misnamed.Object["spec"] = map[string]any{
		"group": w.group, "names": map[string]any{"kind": "Thing", "plural": "things"},
		"versions": []any{map[string]any{"name": "v1", "served": true, "referenceable": false}},
	}
	err := fmt.Sprint(install.Create(context.Background(), misnamed))
	if !strings.Contains(err, "the name must be") || !strings.Contains(err, "exactly one version") {
		t.Errorf("a bad definition gave: %s", err)
	}
}
