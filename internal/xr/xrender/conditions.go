package xrender

import (
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
)

// fixedTime is the time of every printed condition, so that output is stable.
const fixedTime = "2024-01-01T00:00:00Z"

// The conditions that Crossplane's reconciler sets.
var (
	responsive = compose.Condition{Type: "Responsive", Status: "True", Reason: "WatchCircuitClosed"}
	synced     = compose.Condition{Type: "Synced", Status: "True", Reason: "ReconcileSuccess"}
	deleting   = compose.Condition{Type: "Ready", Status: "False", Reason: "Deleting"}
	paused     = compose.Condition{
		Type: "Synced", Status: "False", Reason: "ReconcilePaused",
		Message: "Reconciliation (including deletion) is paused via the pause annotation",
	}
)

// condition has the fields that Crossplane keeps of a status condition.
type condition struct {
	compose.Condition
	time       string
	generation float64
}

type conditions []condition

// conditionsOf reads an object's conditions. ok is false if its status could hold none.
func conditionsOf(o *structpb.Struct) (list conditions, ok bool) {
	value := object.Field(o, "status", "conditions")
	if value.GetListValue() != nil {
		list = conditions{}
	} else if !object.IsNull(value) {
		return nil, false
	}
	ok = object.Child(o, "status") != nil
	for _, item := range value.GetListValue().GetValues() {
		fields := item.GetStructValue()
		text := func(key string) string {
			text, isText := object.AsString(object.Field(fields, key))
			ok = ok && fields != nil && (isText || object.IsNull(object.Field(fields, key)))
			return text
		}
		list = append(list, condition{
			compose.Condition{Type: text("type"), Status: text("status"), Reason: text("reason"), Message: text("message")},
			text("lastTransitionTime"), object.Field(fields, "observedGeneration").GetNumberValue(),
		})
	}
	return list, ok
}

// set replaces the condition of the same type, unless it says the same, or adds it last.
func (list conditions) set(c condition) conditions {
	c.ForClaim = false
	i := slices.IndexFunc(list, func(old condition) bool { return old.Type == c.Type })
	if i < 0 {
		return append(list, c)
	}
	if old := list[i]; old.Condition != c.Condition || old.generation != c.generation && old.generation != 0 && c.generation != 0 {
		list[i] = c
	}
	return list
}

func (list conditions) value() *structpb.Value {
	if list == nil {
		return structpb.NewNullValue()
	}
	items := make([]*structpb.Value, len(list))
	for i, c := range list {
		fields := object.Strings("message", c.Message, "lastTransitionTime", c.time).GetFields()
		fields["type"], fields["status"], fields["reason"] = structpb.NewStringValue(c.Type), structpb.NewStringValue(c.Status), structpb.NewStringValue(c.Reason)
		if c.generation != 0 {
			fields["observedGeneration"] = structpb.NewNumberValue(c.generation)
		}
		items[i] = object.Map(fields)
	}
	return object.List(items...)
}

// marked returns o with the conditions set as of its generation.
func marked(o *structpb.Struct, marks ...compose.Condition) *structpb.Struct {
	list, _ := conditionsOf(o)
	for _, c := range marks {
		list = list.set(condition{c, fixedTime, object.Field(o, "metadata", "generation").GetNumberValue()})
	}
	return object.Set(o, list.value(), "status", "conditions")
}

// withFixedTimes rewrites an object's conditions as "crossplane render" does,
// which gives a status that has none the field "conditions: null".
func withFixedTimes(o *structpb.Struct) *structpb.Struct {
	list, ok := conditionsOf(o)
	if !ok {
		return o
	}
	for i := range list {
		list[i].time = fixedTime
	}
	return object.Set(o, list.value(), "status", "conditions")
}
