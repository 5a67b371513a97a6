package object

import (
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/structpb"
)

// Numbers says which Go type a whole number takes. Protobuf has only doubles,
// but a function sees int64 wherever its data has been through Kubernetes' JSON
// decoder, and formats and comparisons can tell.
type Numbers func(float64) any

// Floats, the zero value, leaves every number a float64.
var Floats Numbers

// ToGo returns a deep copy of value as plain Go data.
func ToGo(value *structpb.Value, numbers Numbers) any {
	switch kind := value.GetKind().(type) {
	case *structpb.Value_StringValue:
		return kind.StringValue
	case *structpb.Value_BoolValue:
		return kind.BoolValue
	case *structpb.Value_NumberValue:
		if numbers != nil {
			return numbers(kind.NumberValue)
		}
		return kind.NumberValue
	case *structpb.Value_StructValue:
		return ToMap(kind.StructValue, numbers)
	case *structpb.Value_ListValue:
		items := make([]any, len(kind.ListValue.GetValues()))
		for i, item := range kind.ListValue.GetValues() {
			items[i] = ToGo(item, numbers)
		}
		return items
	}
	return nil
}

// ToMap is [ToGo] for an object.
func ToMap(object *structpb.Struct, numbers Numbers) map[string]any {
	out := make(map[string]any, len(object.GetFields()))
	for key, value := range object.GetFields() {
		out[key] = ToGo(value, numbers)
	}
	return out
}

// Integers returns the int64 that n's JSON text spells, if it spells one.
func Integers(n float64) any {
	if n != math.Trunc(n) {
		return n
	}
	if math.Abs(n) <= 1<<53 {
		return int64(n)
	}
	if i, err := strconv.ParseInt(strconv.FormatFloat(n, 'f', -1, 64), 10, 64); err == nil {
		return i
	}
	return n
}

// FromGo converts what a JSON or YAML decoder produces, with the result of
// sending it through JSON.
func FromGo(data any) (*structpb.Value, error) {
	switch v := data.(type) {
	case nil:
		return structpb.NewNullValue(), nil
	case string:
		return structpb.NewStringValue(validUTF8(v)), nil
	case time.Time:
		return structpb.NewStringValue(v.Format(time.RFC3339Nano)), nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("JSON cannot hold the number %v", v)
		}
	case []any:
		return fromSlice(v)
	case map[string]any:
		return fromMap(v)
	case map[any]any:
		return fromMap(v)
	}
	return structpb.NewValue(data)
}

func fromSlice(items []any) (*structpb.Value, error) {
	if items == nil {
		return structpb.NewNullValue(), nil
	}
	values := make([]*structpb.Value, len(items))
	for i, item := range items {
		var err error
		if values[i], err = FromGo(item); err != nil {
			return nil, err
		}
	}
	return structpb.NewListValue(&structpb.ListValue{Values: values}), nil
}

func fromMap[K comparable](entries map[K]any) (*structpb.Value, error) {
	if entries == nil {
		return structpb.NewNullValue(), nil
	}
	fields := make(map[string]*structpb.Value, len(entries))
	for key, entry := range entries {
		name, err := keyText(key)
		if err != nil {
			return nil, err
		}
		if fields[name], err = FromGo(entry); err != nil {
			return nil, err
		}
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: fields}), nil
}

// keyText spells a YAML key as Kubernetes does.
func keyText(key any) (string, error) {
	switch k := key.(type) {
	case string:
		return validUTF8(k), nil
	case bool, int, int64:
		return fmt.Sprint(k), nil
	case float64:
		text := strconv.FormatFloat(k, 'g', -1, 32)
		if special, ok := map[string]string{"+Inf": ".inf", "-Inf": "-.inf", "NaN": ".nan"}[text]; ok {
			return special, nil
		}
		return text, nil
	}
	return "", fmt.Errorf("a key of type %T cannot be a JSON key", key)
}

// validUTF8 replaces each invalid byte, as JSON encoding does.
func validUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}
