package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// OpenAPI holds the kinds of some OpenAPI v3 documents. Each is flattened when it is first asked for.
type OpenAPI map[crossplane.TypeReference]func() (*structpb.Struct, error)

// FindSchema returns a kind's schema, with its references filled in.
func (s OpenAPI) FindSchema(_ context.Context, selector *fnv1.SchemaSelector) (*structpb.Struct, error) {
	flatten, ok := s[crossplane.TypeReference{APIVersion: selector.GetApiVersion(), Kind: selector.GetKind()}]
	if !ok {
		return nil, nil
	}
	return flatten()
}

// Add adds the kinds of a document in JSON. Of two schemas for one kind the first stays.
func (s OpenAPI) Add(text []byte) error {
	document := &structpb.Struct{}
	if err := document.UnmarshalJSON(text); err != nil {
		return err
	}
	components := object.Child(document, "components", "schemas")
	for name, schema := range components.GetFields() {
		// A schema of several kinds, such as DeleteOptions, is no resource's.
		kinds := object.Items(schema.GetStructValue(), "x-kubernetes-group-version-kind")
		if len(kinds) != 1 {
			continue
		}
		kind := kinds[0].GetStructValue()
		apiVersion := strings.TrimPrefix(object.Text(kind, "group")+"/"+object.Text(kind, "version"), "/")
		if key := (crossplane.TypeReference{APIVersion: apiVersion, Kind: object.Text(kind, "kind")}); s[key] == nil {
			s[key] = sync.OnceValues(func() (*structpb.Struct, error) {
				f := flattener{components: components}
				return f.flatten(schema, []string{name}).GetStructValue(), f.err
			})
		}
	}
	return nil
}

// maxSchemaNodes stops references that multiply. A Deployment has about two thousand.
const maxSchemaNodes = 1_000_000

// flattener replaces references with what they refer to.
type flattener struct {
	components *structpb.Struct
	nodes      int
	err        error
}

// flatten makes a schema that is within itself a bare object, as the API server's resolver does.
func (f *flattener) flatten(value *structpb.Value, within []string) *structpb.Value {
	schema := value.GetStructValue()
	if f.nodes++; f.nodes > maxSchemaNodes {
		f.err = fmt.Errorf("the schema %s has over %d parts", within[0], maxSchemaNodes)
	}
	if schema == nil || f.err != nil {
		return value
	}
	if name := referenceIn(schema); slices.Contains(within, name) {
		return structpb.NewStructValue(object.Strings("type", "object"))
	} else if name != "" {
		target := object.Field(f.components, name)
		if target == nil {
			f.err = fmt.Errorf("the schema %s refers to %s, which its document lacks", within[len(within)-1], name)
		}
		return f.flatten(target, append(slices.Clip(within), name))
	}
	flat := object.Overlay(schema, nil)
	for _, key := range []string{"items", "additionalProperties"} {
		if inner := flat.Fields[key]; inner != nil {
			flat.Fields[key] = f.flatten(inner, within)
		}
	}
	if declared := object.Child(schema, "properties"); declared != nil {
		properties := object.Fields{}
		for key, inner := range declared.GetFields() {
			properties[key] = f.flatten(inner, within)
		}
		flat.Fields["properties"] = object.Map(properties)
	}
	return structpb.NewStructValue(flat)
}

// referenceIn also looks in allOf, where Kubernetes puts a reference that has a description.
func referenceIn(schema *structpb.Struct) string {
	if ref := object.Text(schema, "$ref"); ref != "" {
		return strings.TrimPrefix(ref, "#/components/schemas/")
	}
	for _, part := range object.Items(schema, "allOf") {
		if name := referenceIn(part.GetStructValue()); name != "" {
			return name
		}
	}
	return ""
}
