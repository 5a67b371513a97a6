package definition

import (
	"encoding/json"
	"strings"
	"testing"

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
