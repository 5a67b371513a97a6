package schema

import (
	"errors"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

func value(t *testing.T, text string) *structpb.Value {
	t.Helper()
	v, err := manifest.ParseValue([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestSchemasAreFlattened(t *testing.T) {
	components := value(t, strings.ReplaceAll(`
Pod:
  x-kubernetes-group-version-kind: [{group: "", version: v1, kind: Pod}]
  properties: {spec: {description: lost, allOf: [{$ref: "@Spec"}]}}
Spec:
  properties: {names: {items: {$ref: "@Name"}}, byKey: {additionalProperties: {$ref: "@Name"}}, inner: {$ref: "@Spec"}}
Name: {type: string}
Broken:
  x-kubernetes-group-version-kind: [{group: example.org, version: v1, kind: Broken}]
  items: {$ref: "@Absent"}
`, "@", "#/components/schemas/"))
	document, err := object.Set(nil, components, "components", "schemas").MarshalJSON()
	all := OpenAPI{}
	if err := errors.Join(err, all.Add(document)); err != nil {
		t.Fatal(err)
	}

	want := value(t, `
x-kubernetes-group-version-kind: [{group: "", version: v1, kind: Pod}]
properties: {spec: {properties: {names: {items: {type: string}}, byKey: {additionalProperties: {type: string}}, inner: {type: object}}}}`)
	if got, err := all.FindSchema(t.Context(), &fnv1.SchemaSelector{ApiVersion: "v1", Kind: "Pod"}); err != nil || !proto.Equal(got, want.GetStructValue()) {
		t.Errorf("got %v, %v", got.AsMap(), err)
	}
	if got, err := all.FindSchema(t.Context(), &fnv1.SchemaSelector{ApiVersion: "v2", Kind: "Pod"}); got != nil || err != nil {
		t.Errorf("an unknown version gives %v, %v", got, err)
	}
	if _, err := all.FindSchema(t.Context(), &fnv1.SchemaSelector{ApiVersion: "example.org/v1", Kind: "Broken"}); err == nil {
		t.Error("a dangling reference is no error")
	}
}
