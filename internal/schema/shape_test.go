package schema

import (
	"math/rand/v2"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
)

func oneOf[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomCase returns a schema, and a value that is most often of its type.
func randomCase(r *rand.Rand, depth int) (s apiextensions.JSONSchemaProps, value any) {
	switch s.Type = oneOf(r, []string{"string", "integer", "boolean", "number", "array", "object", "object"}[:7-3*(depth/3)]...); s.Type {
	case "string":
		value = oneOf(r, "a", "b", "2024-01-01T00:00:00Z", "2024-01-01T1:00:00Z", "2024-13-01T00:00:00Z")
	case "integer", "number":
		value = oneOf[any](r, int64(1), int64(1)<<40, 1.5)
	case "boolean":
		value = true
	case "array":
		item, itemValue := randomCase(r, depth+1)
		s.Items, value = &apiextensions.JSONSchemaPropsOrArray{Schema: &item}, []any{itemValue}
	default:
		field, fieldValue := randomCase(r, depth+1)
		value, s.Required = map[string]any{oneOf(r, "a", "a", "b"): fieldValue}, oneOf(r, nil, []string{"a"})
		if r.IntN(2) == 0 {
			s.Properties = map[string]apiextensions.JSONSchemaProps{"a": field}
		} else {
			s.AdditionalProperties = oneOf(r, &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: &field}, &apiextensions.JSONSchemaPropsOrBool{})
		}
	}
	switch r.IntN(20) {
	case 0, 1, 2:
		s.Format = oneOf(r, "date-time", "int64", "int32", "uuid")
	case 3:
		s.Enum = []apiextensions.JSON{"a", int64(2), map[string]any{}}
	case 4:
		s.Pattern, s.Maximum, s.MaxItems = "^a$", new(0.0), new(int64(0))
	case 7, 8, 9:
		s.Minimum, s.Maximum, s.MaxLength = new(oneOf(r, 0, 1, 0.5, 2)), new(oneOf(r, 0, 1, 1.5, 1e30)), new(int64(r.IntN(3)))
		s.ExclusiveMaximum = r.IntN(5) == 0
	case 5, 6:
		value = oneOf[any](r, nil, "a", int64(1), false, []any{}, map[string]any{})
	}
	return s, value
}

func TestWhatFitsAShapeIsValid(t *testing.T) {
	const rounds = 20000
	fitting := 0
	for seed := range uint64(rounds) {
		schema, value := randomCase(rand.New(rand.NewPCG(seed, 0)), 0)
		if !shapeOf(schema).fits(value) {
			continue
		}
		fitting++
		validator, _, err := validation.NewSchemaValidator(&schema)
		if err != nil {
			t.Fatal(err)
		}
		if faults := validation.ValidateCustomResource(nil, value, validator); len(faults) > 0 {
			t.Fatalf("seed %d: %v fits, but the API server says %v", seed, value, faults)
		}
	}
	if fitting < rounds/10 {
		t.Errorf("only %d of %d values fit, which shows too little", fitting, rounds)
	}
}
