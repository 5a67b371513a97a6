package definition

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func TestCRD(t *testing.T) {
	const root = "versions.0.schema.openAPIV3Schema."
	for _, test := range []struct{ scope, declared, path, want string }{
		{"Namespaced", `{}`, "scope", `"Namespaced"`},
		{"LegacyCluster", `{}`, "scope", `"Cluster"`},
		{"Cluster", `{}`, "names.categories", `["composite"]`},
		{"Cluster", `{}`, "versions.0.storage", `true`},
		{"Cluster", `{}`, root + "properties.spec.default", `{}`},
		{"Cluster", `{spec: {required: [a]}}`, root + "required", `["spec"]`},
		{"Cluster", `{spec: {required: [a], default: {a: 1}}}`, root + "properties.spec.default", `null`},
		{"Cluster", `{}`, root + "properties.spec.properties.crossplane.properties.resourceRefs.type", `"array"`},
		{"LegacyCluster", `{}`, root + "properties.spec.properties.resourceRefs.type", `"array"`},
		{"LegacyCluster", `{}`, root + "properties.spec.properties.crossplane", `null`},
		{"Namespaced", `{}`, root + "properties.spec.properties.writeConnectionSecretToRef.properties", `{"name":{"type":"string"}}`},
		{"Namespaced", `{spec: {properties: {writeConnectionSecretToRef: {type: string}}}}`, root + "properties.spec.properties.writeConnectionSecretToRef", `{"type":"string"}`},
		{"Cluster", `{metadata: {properties: {name: {maxLength: 200}}}}`, root + "properties.metadata.properties.name.maxLength", `63`},
		{"Cluster", `{metadata: {properties: {name: {maxLength: 20}}}}`, root + "properties.metadata.properties.name.maxLength", `20`},
	} {
		d := &cluster.CompositeResourceDefinition{}
		text := `{spec: {scope: ` + test.scope + `, versions: [{name: v1, referenceable: true, schema: {openAPIV3Schema: {properties: ` + test.declared + `}}}]}}`
		if err := yaml.Unmarshal([]byte(text), d); err != nil {
			t.Fatal(err)
		}
		crd, err := crdFor(d)
		if err != nil {
			t.Fatal(err)
		}
		node, err := yamltree.FromValue(crd.Spec)
		if err != nil {
			t.Fatal(err)
		}
		for key := range strings.SplitSeq(test.path, ".") {
			if key == "0" {
				node = node.Item(0)
			} else {
				node = node.Get(key)
			}
		}
		if got, _ := json.Marshal(node.Value()); string(got) != test.want {
			t.Errorf("%s %s: %s is %s, want %s", test.scope, test.declared, test.path, got, test.want)
		}
	}
}

func TestTheCRDGetsWhatADefinitionPassesOn(t *testing.T) {
	const spec = `
group: example.org
names: {kind: App, listKind: Apps, plural: apps, singular: app, shortNames: [ap], categories: [composite]}
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: "https://convert.example.org", caBundle: Y2E=, service: {namespace: ops, name: convert, path: /v1, port: 8443}}
versions:
- name: v1
  additionalPrinterColumns: [{name: Size, type: integer, format: int32, description: How many, priority: 1, jsonPath: .spec.size}]
  subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector}}
`
	var definition cluster.CompositeResourceDefinition
	var want extv1.CustomResourceDefinitionSpec
	for _, into := range []any{&definition.Spec, &want} {
		if err := yaml.Unmarshal([]byte(spec), into); err != nil {
			t.Fatal(err)
		}
	}
	crd, err := crdFor(&definition)
	if err != nil {
		t.Fatal(err)
	}
	got := crd.Spec
	got.Scope, got.Versions[0].Schema = "", nil
	got.Versions[0].AdditionalPrinterColumns = got.Versions[0].AdditionalPrinterColumns[:1]
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
