package xrd

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

// admit returns the admitted spec as JSON, or the violations, and then the pruned paths.
func admit(t *testing.T, scope, specSchema, spec string) string {
	t.Helper()
	var (
		definition crossplane.Definition
		composite  structpb.Struct
	)
	err := errors.Join(
		yaml.Unmarshal([]byte(`spec: {group: example.org, names: {kind: App}, scope: `+scope+`,
			versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: `+specSchema+`}}}}]}`), &definition),
		yaml.Unmarshal([]byte(`{apiVersion: example.org/v1, kind: App, metadata: {name: a}, `+spec+`}`), &composite))
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := Compile(&definition)
	if err != nil {
		return err.Error()
	}
	admitted, unknown, err := compiled.Admit(&composite)
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		return strings.Join(append(invalid.Violations, unknown...), "; ")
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
		{`{type: object, additionalProperties: {properties: {p: {default: 1}}}}`, `{k.io: {q: 1}}`, `{"a":{"k.io":{"p":1}}}; spec.a[k.io].q`},
		{`{type: object, additionalProperties: true}`, `{b: {c: 1}}`, `{"a":{"b":{"c":1}}}`},
		{`{x-kubernetes-preserve-unknown-fields: true, properties: {b: {type: object}}}`, `{b: {c: 1}, d: 2}`, `{"a":{"b":{},"d":2}}; spec.a.b.c`},
		{`{type: object, x-kubernetes-embedded-resource: true}`, `{kind: K}`, `spec.a.apiVersion: is required`},
		{`{type: string}`, `{b: 1}`, `spec.a: must be a string, not an object`},
		{`{type: integer}`, `1.5`, `spec.a: must be an integer, not a number`},
		{`{type: array, items: {type: string}}`, `[x, null]`, `spec.a[1]: must be a string, not null`},
		{`{x-kubernetes-int-or-string: true}`, `true`, `spec.a: must be an integer or a string, not a boolean`},
		{`{enum: [1, 2]}`, `3`, `spec.a: must be one of [1,2], not 3`},
		{`{minimum: 0, maximum: 0}`, `0`, `{"a":0}`},
		{`{minimum: 0, exclusiveMinimum: true, maximum: 0, exclusiveMaximum: true}`, `0`, `spec.a: must be over 0, not 0; spec.a: must be under 0, not 0`},
		{`{multipleOf: 0.1}`, `0.3`, `{"a":0.3}`},
		{`{multipleOf: 2, minimum: 4}`, `3`, `spec.a: must be a multiple of 2, not 3; spec.a: must be at least 4, not 3`},
		{`{maxLength: 2}`, `日本`, `{"a":"日本"}`},
		{`{minLength: 2, pattern: ^b}`, `a`, `spec.a: must have at least 2 characters, not 1; spec.a: must match ^b`},
		{`{format: cidr}`, `10.0.0.0`, `spec.a: must have the format cidr`},
		{`{format: ipv4}`, `"::1"`, `spec.a: must have the format ipv4`},
		{`{format: date-time}`, `"2024-01-01T00:00:00Z"`, `{"a":"2024-01-01T00:00:00Z"}`},
		{`{maxItems: 1, x-kubernetes-list-type: set}`, `[1, 1]`, `spec.a: must have at most 1 items, not 2; spec.a[1]: repeats 1`},
		{`{x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k]}`, `[{k: 1, v: 1}, {k: 1, v: 2}]`, `spec.a[1]: repeats {"k":1}`},
		{`{properties: {b: {}, c: {}}, oneOf: [{required: [b]}, {required: [c]}]}`, `{b: 1, c: 1}`, `spec.a: must match exactly one of the schemas in oneOf, not 2`},
		{`{anyOf: [{maximum: 1}, {minimum: 3}], not: {enum: [2]}, allOf: [{minimum: 1}]}`, `2`, `spec.a: must match one of the schemas in anyOf; spec.a: must not match the schema in "not"`},
		{`{pattern: "("}`, `a`, "the schema of version v1: pattern \"(\": error parsing regexp: missing closing ): `(`"},
	} {
		if got := admit(t, "Cluster", `{properties: {a: `+c.schema+`}}`, `spec: {a: `+c.value+`}`); got != c.want {
			t.Errorf("%s under %s:\n got %s\nwant %s", c.value, c.schema, got, c.want)
		}
	}
}

func TestWholeResource(t *testing.T) {
	const own = `spec: {crossplane: {compositionRef: {name: c}}, compositionRef: {name: c}}, status: {conditions: []}`
	for _, c := range []struct{ scope, schema, fields, want string }{
		{"Cluster", `{}`, own, `{"crossplane":{"compositionRef":{"name":"c"}}}; spec.compositionRef`},
		{"LegacyCluster", `{}`, own, `{"compositionRef":{"name":"c"}}; spec.crossplane`},
		{"Cluster", `{required: [a, b], properties: {b: {default: 1}}}`, `sepc: {}`, `spec.a: is required; sepc`},
	} {
		if got := admit(t, c.scope, c.schema, c.fields); got != c.want {
			t.Errorf("%s in scope %s:\n got %s\nwant %s", c.fields, c.scope, got, c.want)
		}
	}
}
