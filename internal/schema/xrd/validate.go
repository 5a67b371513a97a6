package xrd

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

// validator collects every violation.
type validator struct{ violations []string }

func (v *validator) failf(path, format string, args ...any) {
	v.violations = append(v.violations, path+": "+fmt.Sprintf(format, args...))
}

func (v *validator) check(s *schema, value *structpb.Value, path string) {
	if s == nil || s.Nullable && object.IsNull(value) {
		return
	}
	if want, ok := s.admitsType(value); !ok {
		v.failf(path, "must be %s, not %s", want, object.TypeOf(value))
		return
	}
	if len(s.enum) > 0 && !slices.ContainsFunc(s.enum, func(option *structpb.Value) bool { return proto.Equal(option, value) }) {
		v.failf(path, "must be one of %s, not %.80s", spell(object.List(s.enum...)), spell(value))
	}
	switch kind := value.GetKind().(type) {
	case *structpb.Value_StringValue:
		v.checkString(s, kind.StringValue, path)
	case *structpb.Value_NumberValue:
		v.checkNumber(s, kind.NumberValue, path)
	case *structpb.Value_ListValue:
		v.checkList(s, kind.ListValue.GetValues(), path)
	case *structpb.Value_StructValue:
		v.checkObject(s, kind.StructValue.GetFields(), path)
	}
	v.checkCombinations(s, value, path)
}

func (s *schema) admitsType(value *structpb.Value) (want string, ok bool) {
	got := object.TypeOf(value)
	whole := got == "a number" && value.GetNumberValue() == math.Trunc(value.GetNumberValue())
	switch {
	case s.IntOrString:
		return "an integer or a string", whole || got == "a string"
	case s.Type == "integer":
		return "an integer", whole
	case s.Type == "object", s.Type == "array":
		want = "an " + s.Type
	default:
		want = "a " + s.Type
	}
	return want, s.Type == "" || got == want
}

func (v *validator) checkString(s *schema, text, path string) {
	v.checkCount(utf8.RuneCountInString(text), s.MinLength, s.MaxLength, "characters", path)
	if s.pattern != nil && !s.pattern.MatchString(text) {
		v.failf(path, "must match %s", s.Pattern)
	}
	if !hasFormat(text, s.Format) {
		v.failf(path, "must have the format %s", s.Format)
	}
}

func (v *validator) checkCount(count, least int, most *int, unit, path string) {
	if count < least {
		v.failf(path, "must have at least %d %s, not %d", least, unit, count)
	}
	if most != nil && count > *most {
		v.failf(path, "must have at most %d %s, not %d", *most, unit, count)
	}
}

func (v *validator) checkNumber(s *schema, n float64, path string) {
	fail := func(relation string, bound float64) {
		v.failf(path, "must be %s %s, not %s", relation, spell(structpb.NewNumberValue(bound)), spell(structpb.NewNumberValue(n)))
	}
	if s.Minimum != nil && s.ExclusiveMinimum && n <= *s.Minimum {
		fail("over", *s.Minimum)
	} else if s.Minimum != nil && n < *s.Minimum {
		fail("at least", *s.Minimum)
	}
	if s.Maximum != nil && s.ExclusiveMaximum && n >= *s.Maximum {
		fail("under", *s.Maximum)
	} else if s.Maximum != nil && n > *s.Maximum {
		fail("at most", *s.Maximum)
	}
	// The tolerance lets 0.3 be a multiple of 0.1.
	if s.MultipleOf > 0 && math.Abs(math.Remainder(n/s.MultipleOf, 1)) > 1e-9 {
		fail("a multiple of", s.MultipleOf)
	}
	if s.Format == "int32" && (n < math.MinInt32 || n > math.MaxInt32) {
		v.failf(path, "must have the format int32")
	}
}

func (v *validator) checkList(s *schema, items []*structpb.Value, path string) {
	v.checkCount(len(items), s.MinItems, s.MaxItems, "items", path)
	seen := map[string]bool{}
	for i, item := range items {
		v.check(s.Items, item, itemPath(path, i))
		if s.ListType != "set" && s.ListType != "map" {
			continue
		}
		if s.ListType == "map" {
			keys := object.Fields{}
			for _, name := range s.ListMapKeys {
				keys[name] = item.GetStructValue().GetFields()[name]
			}
			item = object.Map(keys)
		}
		key := spell(item)
		if seen[key] {
			v.failf(itemPath(path, i), "repeats %.80s", key)
		}
		seen[key] = true
	}
}

func (v *validator) checkObject(s *schema, fields object.Fields, path string) {
	v.checkCount(len(fields), s.MinProperties, s.MaxProperties, "fields", path)
	required := s.Required
	if s.EmbeddedResource {
		required = append([]string{"apiVersion", "kind"}, required...)
	}
	for _, name := range required {
		if fields[name] == nil {
			v.failf(fieldPath(path, name), "is required")
		}
	}
	for name, value := range fields {
		v.check(s.field(name), value, fieldPath(path, name))
	}
}

func (v *validator) checkCombinations(s *schema, value *structpb.Value, path string) {
	matches := func(options ...*schema) (count int) {
		for _, option := range options {
			var trial validator
			if trial.check(option, value, path); len(trial.violations) == 0 {
				count++
			}
		}
		return count
	}
	for _, part := range s.AllOf {
		v.check(part, value, path)
	}
	if len(s.AnyOf) > 0 && matches(s.AnyOf...) == 0 {
		v.failf(path, "must match one of the schemas in anyOf")
	}
	if count := matches(s.OneOf...); len(s.OneOf) > 0 && count != 1 {
		v.failf(path, "must match exactly one of the schemas in oneOf, not %d", count)
	}
	if s.Not != nil && matches(s.Not) > 0 {
		v.failf(path, `must not match the schema in "not"`)
	}
}

// spell writes a value as JSON, with sorted keys.
func spell(value *structpb.Value) string {
	text, _ := json.Marshal(value.AsInterface()) // AsInterface gives only what JSON can hold.
	return string(text)
}
