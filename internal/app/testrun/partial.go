package testrun

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
)

// resourceNameKey stands, at the top of a partial object, for the annotation with the name in the pipeline.
const resourceNameKey = "resourceName"

// expectObject demands that one of the objects has all that is written, and otherwise shows the nearest.
func (t *trial) expectObject(p place, written map[string]any, objects []*structpb.Struct) {
	value, err := object.FromGo(written)
	if err != nil {
		t.failf("%s: %v", p, err)
		return
	}
	want := value.GetStructValue()
	if name := object.Field(want, resourceNameKey); name != nil {
		want = object.Set(object.With(want, resourceNameKey, nil), name, "metadata", "annotations", crossplane.ResourceNameAnnotation)
	}
	t.learn(want)
	id := object.Identify(want)
	var nearest *structpb.Struct
	var fewest []difference
	for _, have := range selected(mock.Match{ResourceName: resourceName(want), Kind: id.Kind, Name: id.Name}, objects) {
		// A Secret's values are the same, whichever of its two fields holds them.
		wanted := object.WithStringData(object.Overlay(object.Strings("apiVersion", object.Text(have, "apiVersion"), "kind", object.Text(have, "kind")), want))
		found := compare("", structpb.NewStructValue(wanted), structpb.NewStructValue(object.WithStringData(have)), false)
		if len(found) == 0 {
			return
		} else if nearest == nil || len(found) < len(fewest) {
			nearest, fewest = have, found
		}
	}
	var lines []string
	if nearest == nil {
		for _, have := range objects {
			lines = append(lines, label(have))
		}
		t.failf("%s: there is no %s, only:\n  %s", p, label(want), cmp.Or(strings.Join(xr.Bounded(lines), "\n  "), "nothing"))
		return
	}
	for _, d := range fewest {
		lines = append(lines, fmt.Sprintf("%s: got %s, want %s", d.path, t.show(d.have, d.secret), t.show(d.want, d.secret)))
	}
	t.failf("%s: %s differs:\n  %s", p, label(nearest), strings.Join(lines, "\n  "))
}

func label(o *structpb.Struct) string {
	id, name := object.Identify(o), resourceName(o)
	text := strings.TrimSpace(id.Kind + " " + id.Name)
	switch {
	case name == "":
		return text
	case text == "":
		return strconv.Quote(name)
	}
	return fmt.Sprintf("%q (%s)", name, text)
}

type difference struct {
	path       string
	want, have *structpb.Value
	secret     bool
}

// compare finds where have lacks what want has. Null wants no value. A list must have the
// same items in the same order, except that conditions are found by their type.
func compare(path string, want, have *structpb.Value, secret bool) (found []difference) {
	wanted, had := want.GetListValue().GetValues(), have.GetListValue().GetValues()
	switch fields := want.GetStructValue(); {
	case object.IsNull(want) && object.IsNull(have):
	case fields != nil && (have.GetStructValue() != nil || object.IsNull(have) && len(fields.GetFields()) > 0):
		for _, key := range slices.Sorted(maps.Keys(fields.GetFields())) {
			hidden := secret || holdsSecret(have.GetStructValue(), key) || holdsSecret(fields, key)
			found = append(found, compare(childPath(path, key), fields.Fields[key], object.Field(have.GetStructValue(), key), hidden)...)
		}
	case strings.HasSuffix(path, "status.conditions") && len(wanted) > 0 && conditionOf(wanted, "") == nil:
		for _, condition := range wanted {
			kind := object.Text(condition.GetStructValue(), "type")
			found = append(found, compare(path+"["+kind+"]", condition, conditionOf(had, kind), secret)...)
		}
	case len(wanted) > 0 && len(wanted) == len(had):
		for i := range wanted {
			found = append(found, compare(fmt.Sprintf("%s[%d]", path, i), wanted[i], had[i], secret)...)
		}
	case !proto.Equal(want, have):
		found = append(found, difference{path, want, have, secret})
	}
	return found
}

func holdsSecret(o *structpb.Struct, key string) bool {
	return object.Text(o, "kind") == "Secret" && (key == "data" || key == "stringData")
}

func conditionOf(conditions []*structpb.Value, kind string) *structpb.Value {
	for _, condition := range conditions {
		if object.Text(condition.GetStructValue(), "type") == kind {
			return condition
		}
	}
	return nil
}

func childPath(path, key string) string {
	if strings.ContainsAny(key, "./") {
		return path + "[" + key + "]"
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

// show spells out only a scalar, since a list or an object may hold a Secret.
func (t *trial) show(value *structpb.Value, secret bool) string {
	switch text, isText := object.AsString(value); {
	case object.IsNull(value):
		return "nothing"
	case value.GetStructValue() != nil:
		return "an object"
	case value.GetListValue() != nil:
		return fmt.Sprintf("a list of %d", len(value.GetListValue().GetValues()))
	case secret:
		return "***"
	case isText:
		return strconv.Quote(t.hide(text)) // Once it is quoted, a secret may be spelt otherwise.
	}
	return fmt.Sprint(object.ToGo(value, object.Integers))
}
