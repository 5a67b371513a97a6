package xrender

import (
	"bytes"
	"errors"
	"path"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/textdiff"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
)

// composedManager starts the name of the field manager that applies composed resources.
const composedManager = "apiextensions.crossplane.io/composed"

// printDiff shows what applying each composed resource would change.
func (j *job) printDiff() ([]byte, error) {
	diff := sensitive.Diff{Known: j.givenSecrets().Extend(), ShowSecrets: j.options.ShowSecrets, Colour: j.options.Colour}
	for _, r := range j.resources {
		diff.Known.AddObject(r.Live)
		diff.Known.AddObject(r.Desired)
	}
	var out bytes.Buffer
	for _, r := range j.resources {
		observed := r.Live
		if owned := ownedFields(observed); owned != nil && r.Desired != nil {
			observed = affected(structpb.NewStructValue(observed), structpb.NewStructValue(r.Desired), owned).GetStructValue()
		}
		before, oldErr := diffSide("observed", r.ID, observed)
		after, newErr := diffSide("desired", r.ID, r.Desired)
		if err := errors.Join(oldErr, newErr, diff.Write(&out, before, after)); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// secretValues returns values that are ready to be extended by many jobs at once.
func (w *World) secretValues() *sensitive.Values {
	var values sensitive.Values
	for _, o := range w.given {
		values.AddObject(object.WithStringData(o))
	}
	return values.Extend()
}

// diffSide leaves out what only the API server and controllers write.
func diffSide(side string, id object.Identity, o *structpb.Struct) (textdiff.Side, error) {
	if o == nil {
		return textdiff.Side{Name: "/dev/null"}, nil
	}
	data, err := manifest.Marshal(object.With(object.WithStringData(object.WithoutServerFields(o)), "status", nil))
	return textdiff.Side{Name: path.Join(side, id.Kind, id.Namespace, id.Name), Text: string(data)}, err
}

// ownedFields returns the set of fields that Crossplane last applied, if the object says.
func ownedFields(o *structpb.Struct) *structpb.Struct {
	for _, entry := range object.Items(o, "metadata", "managedFields") {
		if strings.HasPrefix(object.Text(entry.GetStructValue(), "manager"), composedManager) {
			return object.Child(entry.GetStructValue(), "fieldsV1")
		}
	}
	return nil
}

// affected returns the parts of a live value that an apply sets or removes, so
// that defaults and other managers' fields do not look like deletions.
func affected(live, desired *structpb.Value, owned *structpb.Struct) *structpb.Value {
	if owned != nil && len(owned.GetFields()) == 0 && desired.GetStructValue() == nil {
		return live // It is owned as a whole.
	}
	if o := live.GetStructValue(); o != nil {
		fields := object.Fields{}
		for key, value := range o.GetFields() {
			if wanted, own := object.Field(desired.GetStructValue(), key), object.Child(owned, "f:"+key); wanted != nil || own != nil {
				fields[key] = affected(value, wanted, own)
			}
		}
		return object.Map(fields)
	}
	if live.GetListValue() == nil || owned == nil {
		return live
	}
	var items []*structpb.Value
	for _, item := range live.GetListValue().GetValues() {
		if key, own, ok := ownedItem(item, owned); ok {
			items = append(items, affected(item, itemWith(key, desired), own))
		}
	}
	return object.List(items...)
}

// ownedItem finds a list's item in a field set, which names it by its keys ("k:") or its value ("v:").
func ownedItem(item *structpb.Value, owned *structpb.Struct) (key *structpb.Value, own *structpb.Struct, ok bool) {
	for name, fields := range owned.GetFields() {
		key = &structpb.Value{}
		if _, spelt, _ := strings.Cut(name, ":"); key.UnmarshalJSON([]byte(spelt)) == nil && hasKey(item, key) {
			return key, fields.GetStructValue(), true
		}
	}
	return nil, nil, false
}

func itemWith(key, list *structpb.Value) *structpb.Value {
	for _, item := range list.GetListValue().GetValues() {
		if hasKey(item, key) {
			return item
		}
	}
	return nil
}

// hasKey lets an item lack one of the keys, such as a port's protocol, which gets a default.
func hasKey(item, key *structpb.Value) bool {
	for name, want := range key.GetStructValue().GetFields() {
		if got := object.Field(item.GetStructValue(), name); got != nil && !proto.Equal(got, want) {
			return false
		}
	}
	return key.GetStructValue() != nil || proto.Equal(item, key)
}
