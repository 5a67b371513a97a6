package object

import (
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

// Conditions reads an object's conditions. ok is false if it has no status, or one that Crossplane could not decode.
func Conditions(o *structpb.Struct) (list []crossplane.Condition, ok bool) {
	value := Field(o, "status", "conditions")
	if value.GetListValue() != nil {
		list = []crossplane.Condition{}
	} else if !IsNull(value) {
		return nil, false
	}
	ok = Child(o, "status") != nil
	for _, item := range value.GetListValue().GetValues() {
		fields := item.GetStructValue()
		text := func(key string) string {
			text, isText := AsString(Field(fields, key))
			ok = ok && fields != nil && (isText || IsNull(Field(fields, key)))
			return text
		}
		list = append(list, crossplane.Condition{
			Type: text("type"), Status: text("status"), Reason: text("reason"), Message: text("message"),
			LastTransitionTime: text("lastTransitionTime"), ObservedGeneration: int64(Field(fields, "observedGeneration").GetNumberValue()),
		})
	}
	return list, ok
}

// WithConditions returns o with these conditions. A nil list is null.
func WithConditions(o *structpb.Struct, list []crossplane.Condition) *structpb.Struct {
	if list == nil {
		return Set(o, structpb.NewNullValue(), "status", "conditions")
	}
	items := make([]*structpb.Value, len(list))
	for i, c := range list {
		fields := Strings("message", c.Message, "lastTransitionTime", c.LastTransitionTime).GetFields()
		fields["type"], fields["status"], fields["reason"] = structpb.NewStringValue(c.Type), structpb.NewStringValue(c.Status), structpb.NewStringValue(c.Reason)
		if c.ObservedGeneration != 0 {
			fields["observedGeneration"] = structpb.NewNumberValue(float64(c.ObservedGeneration))
		}
		items[i] = Map(fields)
	}
	return Set(o, List(items...), "status", "conditions")
}
