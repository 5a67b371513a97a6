package live

import (
	"context"
	"encoding/json"
	"maps"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema"
)

// Predict returns what a server-side apply would leave of an object, which may be nil.
// It is unsure if the apply may change more, as only the kind's schema tells.
func Predict(ctx context.Context, schemas *schema.Store, current, desired *structpb.Struct, sets Ownership) (next *structpb.Struct, unsure bool) {
	desired = object.With(object.WithStringData(object.WithoutServerFields(desired)), "status", nil)
	// No apply takes an XR's references, or what only the server writes.
	for _, path := range [][]string{{"spec", "resourceRefs"}, {"spec", "crossplane", "resourceRefs"}, {"metadata", "uid"}, {"status"}} {
		if object.Field(current, path...) != nil {
			sets.Others = object.Merge(FieldsOf(object.Set(nil, structpb.NewNullValue(), path...)), sets.Others)
		}
	}
	var m merger
	if next = m.object(current, desired, sets); !proto.Equal(next, current) {
		next = Defaulted(ctx, schemas, next)
	}
	return next, m.unsure
}

// Defaulted gives an object its schema's defaults. One with an unknown field stays as it is, to be refused.
func Defaulted(ctx context.Context, schemas *schema.Store, o *structpb.Struct) *structpb.Struct {
	admitted, pruned, _ := schemas.Admit(ctx, object.With(o, "status", nil))
	if admitted == nil || len(pruned) > 0 {
		return o
	}
	return object.With(object.With(admitted, "metadata", object.Field(o, "metadata")), "status", object.Field(o, "status"))
}

type merger struct{ unsure bool }

func (m *merger) object(current, desired *structpb.Struct, sets Ownership) *structpb.Struct {
	fields := object.Fields{}
	maps.Copy(fields, current.GetFields())
	for key, have := range current.GetFields() {
		want := desired.GetFields()[key]
		switch part := sets.at("f:" + key); {
		case want != nil && !object.IsNull(want):
		case part.Own == nil:
			m.unsure = m.unsure || want != nil
		case want != nil && object.IsNull(have):
		case part.Others == nil:
			delete(fields, key)
		case part.whole():
		case have.GetStructValue() != nil:
			fields[key] = m.value(have, object.Map(nil), part)
		case have.GetListValue() != nil:
			fields[key] = m.value(have, object.List(), part)
		}
	}
	for key, want := range desired.GetFields() {
		have, part := current.GetFields()[key], sets.at("f:"+key)
		// The server leaves out the empty values of Kubernetes' own kinds, but still says who sent them.
		if dropped := have == nil && part.Own != nil && isEmpty(want); !dropped && !object.IsNull(want) {
			fields[key] = m.value(have, want, part)
		}
	}
	return &structpb.Struct{Fields: fields}
}

func isEmpty(v *structpb.Value) bool {
	return v.GetStringValue() == "" && v.GetNumberValue() == 0 && !v.GetBoolValue() && len(v.GetListValue().GetValues())+len(v.GetStructValue().GetFields()) == 0
}

func (m *merger) value(have, want *structpb.Value, sets Ownership) *structpb.Value {
	switch {
	case have.GetListValue() != nil && want.GetListValue() != nil:
		return m.list(have, want, sets)
	case want.GetStructValue() == nil:
		return want
	case have.GetStructValue() == nil || !sets.whole():
		return structpb.NewStructValue(m.object(have.GetStructValue(), want.GetStructValue(), sets))
	case isEmpty(want):
		// Either an atomic map is emptied, or an empty one has been given defaults.
		m.unsure = m.unsure || !isEmpty(have)
		return have
	}
	return want
}

// list merges by the keys that the sets name. Without any, it replaces the list.
func (m *merger) list(have, want *structpb.Value, sets Ownership) *structpb.Value {
	parts, keys := sets.items()
	if len(parts) == 0 || sets.Own != nil && len(sets.Own.GetFields()) == 0 {
		return want
	}
	existing, wanted := map[string]*structpb.Value{}, map[string]bool{}
	for _, item := range have.GetListValue().GetValues() {
		existing[keyOf(item, keys)] = item
	}
	var queue, items []*structpb.Value
	for _, item := range want.GetListValue().GetValues() {
		key := keyOf(item, keys)
		queue, wanted[key] = append(queue, m.value(existing[key], item, parts[key])), true
	}
	// The items of others keep their places, and the desired ones take the rest in their own order.
	for _, item := range have.GetListValue().GetValues() {
		switch key := keyOf(item, keys); {
		case wanted[key] && len(queue) > 0:
			items, queue = append(items, queue[0]), queue[1:]
		case !wanted[key] && (parts[key].Own == nil || parts[key].Others != nil):
			items = append(items, item)
			m.unsure = m.unsure || parts[key].Own != nil
		}
	}
	return object.List(append(items, queue...)...)
}

// items returns the ownership of each item of a list, and the fields that identify one, if it is a map.
func (s Ownership) items() (parts map[string]Ownership, keys map[string]any) {
	parts = map[string]Ownership{}
	for name := range object.Overlay(s.Own, s.Others).GetFields() {
		var key any
		if _, spelt, _ := strings.Cut(name, ":"); json.Unmarshal([]byte(spelt), &key) == nil {
			text, _ := json.Marshal(key) // It has just been decoded.
			parts[string(text)] = s.at(name)
			if fields, isMap := key.(map[string]any); isMap && len(fields) > len(keys) {
				keys = fields
			}
		}
	}
	return parts, keys
}

func keyOf(item *structpb.Value, keys map[string]any) string {
	key := item.AsInterface()
	if fields, isMap := key.(map[string]any); isMap && keys != nil {
		maps.DeleteFunc(fields, func(name string, _ any) bool { return keys[name] == nil })
		if keys["protocol"] != nil && fields["protocol"] == nil {
			fields["protocol"] = "TCP" // The one key of Kubernetes' lists that has a default.
		}
	}
	text, _ := json.Marshal(key) // A Value is JSON.
	return string(text)
}
