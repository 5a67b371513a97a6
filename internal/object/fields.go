package object

import (
	"maps"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
)

// Field follows keys through nested objects. It returns nil if one is missing.
func Field(object *structpb.Struct, keys ...string) *structpb.Value {
	var value *structpb.Value
	for _, key := range keys {
		value = object.GetFields()[key]
		object = value.GetStructValue()
	}
	return value
}

// Text returns the string at the keys, or "" if there is none.
func Text(object *structpb.Struct, keys ...string) string {
	return Field(object, keys...).GetStringValue()
}

// AsString returns a value that is a string.
func AsString(value *structpb.Value) (string, bool) {
	_, ok := value.GetKind().(*structpb.Value_StringValue)
	return value.GetStringValue(), ok
}

// TypeOf names a value's type for a message, as in "a string".
func TypeOf(value *structpb.Value) string {
	switch value.GetKind().(type) {
	case *structpb.Value_StringValue:
		return "a string"
	case *structpb.Value_NumberValue:
		return "a number"
	case *structpb.Value_BoolValue:
		return "a boolean"
	case *structpb.Value_ListValue:
		return "an array"
	case *structpb.Value_StructValue:
		return "an object"
	}
	return "null"
}

// OrEmpty returns an empty object in place of nil.
func OrEmpty(object *structpb.Struct) *structpb.Struct {
	if object == nil {
		return &structpb.Struct{}
	}
	return object
}

// With returns object with key set to value, or without it if value is nil.
func With(object *structpb.Struct, key string, value *structpb.Value) *structpb.Struct {
	out := shallowCopy(object, 1)
	if value == nil {
		delete(out.Fields, key)
	} else {
		out.Fields[key] = value
	}
	return out
}

// Overlay returns base with the top-level fields of over in place of its own.
func Overlay(base, over *structpb.Struct) *structpb.Struct {
	out := shallowCopy(base, len(over.GetFields()))
	maps.Copy(out.Fields, over.GetFields())
	return out
}

// Merge is [Overlay], except that two objects under one key are merged in turn.
func Merge(base, over *structpb.Struct) *structpb.Struct {
	out := shallowCopy(base, len(over.GetFields()))
	for key, value := range over.GetFields() {
		if old := out.Fields[key].GetStructValue(); old != nil && value.GetStructValue() != nil {
			value = structpb.NewStructValue(Merge(old, value.GetStructValue()))
		}
		out.Fields[key] = value
	}
	return out
}

func shallowCopy(object *structpb.Struct, room int) *structpb.Struct {
	fields := make(map[string]*structpb.Value, len(object.GetFields())+room)
	maps.Copy(fields, object.GetFields())
	return &structpb.Struct{Fields: fields}
}

// HasKind reports whether Kubernetes would decode object: it needs a kind, and
// an apiVersion that is well formed if there is one.
func HasKind(object *structpb.Struct) bool {
	return Text(object, "kind") != "" && !MalformedAPIVersion(object)
}

// MalformedAPIVersion reports whether an apiVersion has more than a group and a version.
func MalformedAPIVersion(object *structpb.Struct) bool {
	return strings.Count(Text(object, "apiVersion"), "/") > 1
}
