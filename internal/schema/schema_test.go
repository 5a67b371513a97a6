package schema

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

const theirs, ours = "apiextensions.crossplane.io/v2", crossplane.OwnAPIVersion

// admit returns the admitted spec as JSON, or the violations, and then the pruned paths.
func admit(t *testing.T, apiVersion, scope, specSchema, spec string) string {
	t.Helper()
	var (
		definition crossplane.Definition
		composite  structpb.Struct
	)
	err := errors.Join(
		yaml.Unmarshal([]byte(`{apiVersion: `+apiVersion+`, metadata: {name: apps}, spec: {group: example.org, names: {kind: App}, scope: `+scope+`,
			versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: `+specSchema+`}}}}]}}`), &definition),
		yaml.Unmarshal([]byte(`{apiVersion: example.org/v1, kind: App, metadata: {name: a}, `+spec+`}`), &composite))
	if err != nil {
		t.Fatal(err)
	}
	var store Store
	if err := store.AddDefinition(&definition); err != nil {
		return err.Error()
	}
	admitted, unknown, err := store.Admit(t.Context(), &composite)
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		return strings.Join(append(invalid.Violations, unknown...), "; ")
	} else if err != nil {
		return err.Error()
	}
	text, _ := json.Marshal(admitted.AsMap()["spec"])
	return strings.Join(append([]string{string(text)}, unknown...), "; ")
}

func TestOneField(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{type: string, default: d}`, `null`, `{"a":"d"}`},
		{`{type: string, default: d, nullable: true}`, `null`, `{"a":null}`},
		{`{type: string}`, `null`, `{}`},
		{`{type: boolean, default: true}`, `false`, `{"a":false}`},
		{`{type: object, properties: {b: {default: {}, properties: {c: {default: 0}}}}}`, `{}`, `{"a":{"b":{"c":0}}}`},
		{`{type: array, items: {properties: {p: {default: TCP}}}}`, `[{q: 1}]`, `{"a":[{"p":"TCP"}]}; spec.a[0].q`},
		{`{type: object, additionalProperties: {properties: {p: {default: 1}}}}`, `{k.io: {q: 1}}`, `{"a":{"k.io":{"p":1}}}; spec.a.k.io.q`},
		{`{x-kubernetes-preserve-unknown-fields: true, properties: {b: {type: object}}}`, `{b: {c: 1}, d: 2}`, `{"a":{"b":{},"d":2}}; spec.a.b.c`},
		{`{type: object, x-kubernetes-embedded-resource: true}`, `{kind: K}`, `spec.a.apiVersion: Required value`},
		{`{type: string}`, `1.5`, `spec.a: Invalid value: must be of type string`},
		{`{x-kubernetes-int-or-string: true}`, `true`, `spec.a: Invalid value: must be of type integer,string`},
		{`{enum: [1, 2]}`, `3`, `spec.a: Unsupported value: 3: supported values: "1", "2"`},
		{`{type: integer, multipleOf: 2, minimum: 4}`, `3`, `spec.a: Invalid value: 3: should be a multiple of 2; spec.a: Invalid value: 3: should be greater than or equal to 4`},
		{`{type: string, maxLength: 2}`, `日本`, `{"a":"日本"}`},
		{`{type: array, items: {type: integer}, x-kubernetes-list-type: set}`, `[1, 1]`, `spec.a[1]: Duplicate value: 1`},
		// A string may be a secret.
		{`{type: string, pattern: ^b}`, `hunter2`, `spec.a: Invalid value: should match '^b'`},
		{`{type: string, format: hostname}`, `hunter_2!`, `spec.a: Invalid value: must be of type hostname`},
		{`{type: string, x-kubernetes-validations: [{rule: "self.size() > 8", message: too short}]}`, `hunter2`, `spec.a: Invalid value: too short`},
		// Rules see defaults, and do not run on a value of the wrong type.
		{`{type: object, properties: {b: {type: integer, default: 2}}, x-kubernetes-validations: [{rule: self.b == 2}]}`, `{}`, `{"a":{"b":2}}`},
		{`{type: integer, x-kubernetes-validations: [{rule: self > 0}]}`, `x`, `spec.a: Invalid value: must be of type integer`},
		{`{$ref: elsewhere}`, `1`, `the schema of example.org/v1 in the XRD apps: OpenAPIV3Schema '$ref' is not supported`},
	} {
		if got := admit(t, theirs, "Cluster", `{properties: {a: `+c.schema+`}}`, `spec: {a: `+c.value+`}`); got != c.want {
			t.Errorf("%s under %s:\n got %s\nwant %s", c.value, c.schema, got, c.want)
		}
	}
}

func TestWholeResource(t *testing.T) {
	const own = `spec: {crossplane: {compositionRef: {name: c}}, compositionRef: {name: c}}, status: {conditions: []}`
	const secret = `spec: {writeConnectionSecretToRef: {name: s, namespace: ns}}`
	for _, c := range []struct{ apiVersion, scope, schema, fields, want string }{
		{theirs, "Cluster", `{}`, own, `{"crossplane":{"compositionRef":{"name":"c"}}}; spec.compositionRef`},
		{theirs, "LegacyCluster", `{}`, own, `{"compositionRef":{"name":"c"}}; spec.crossplane`},
		{theirs, "Cluster", `{required: [a]}`, `sepc: {}`, `spec: Required value; sepc`},
		{theirs, "Cluster", `{}`, `status: {conditions: [{type: Ready, status: "True"}]}`, `null`},
		{theirs, "Cluster", `{}`, secret, `{}; spec.writeConnectionSecretToRef`},
		{ours, "Cluster", `{}`, secret, `{"writeConnectionSecretToRef":{"name":"s","namespace":"ns"}}`},
		{ours, "Cluster", `{properties: {b: {type: integer, default: 1}}}`, `status: {}`, `{"b":1}`},
		{ours, "Cluster", `{}`, `spec: {crossplane: {claimRef: {name: r}}}`, `{"crossplane":{}}; spec.crossplane.claimRef`},
		{ours, "Global", `{}`, `spec: {}`, `spec.scope must be Namespaced, Cluster or LegacyCluster, not "Global"`},
	} {
		if got := admit(t, c.apiVersion, c.scope, c.schema, c.fields); got != c.want {
			t.Errorf("%s in scope %s of %s:\n got %s\nwant %s", c.fields, c.scope, c.apiVersion, got, c.want)
		}
	}
}
