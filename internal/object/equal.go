package object

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
)

// Equal is [proto.Equal] for objects. It uses no reflection, and passes over the parts that they share.
func Equal(a, b *structpb.Struct) bool {
	return a == b || a != nil && b != nil && maps.EqualFunc(a.Fields, b.Fields, equalValues)
}

func equalValues(a, b *structpb.Value) bool {
	switch text, isText := a.GetKind().(*structpb.Value_StringValue); {
	case a == b:
		return true
	case isText:
		other, ok := AsString(b)
		return ok && other == text.StringValue
	case a.GetStructValue() != nil:
		return Equal(a.GetStructValue(), b.GetStructValue())
	case a.GetListValue() != nil && b.GetListValue() != nil:
		return slices.EqualFunc(a.GetListValue().Values, b.GetListValue().Values, equalValues)
	}
	return proto.Equal(a, b)
}
