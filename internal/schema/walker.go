package schema

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/fnpipe/fnpipe/internal/object"
)

// walker holds a value to a Go type, as the API server's strict decoding does, but
// goes on after a fault and knows its path. No fault quotes a string, which may be
// a secret, unless that is meant to be one of an enum.
type walker struct {
	rules  rules
	path   []step
	faults []string
}

// rules are the checks that go beyond the fields of a struct and their types.
type rules map[reflect.Type]func(w *walker, o *structpb.Struct)

// step is a field, a map's key or, with no key, a list's index.
type step struct {
	key    string
	index  int
	inList bool
	inMap  bool
}

func newWalker() *walker { return &walker{rules: nativeRules(), path: make([]step, 0, 16)} }

// fault reports a problem at a path below the current value.
func (w *walker) fault(below, format string, args ...any) {
	var path strings.Builder
	for _, s := range w.path {
		switch {
		case s.inList:
			fmt.Fprintf(&path, "[%d]", s.index)
		case s.inMap:
			fmt.Fprintf(&path, "[%s]", s.key)
		default:
			path.WriteString("." + s.key)
		}
	}
	if below != "" {
		path.WriteString("." + below)
	}
	w.faults = append(w.faults, strings.TrimPrefix(path.String(), ".")+": "+fmt.Sprintf(format, args...))
}

func (w *walker) sorted() []string {
	slices.Sort(w.faults)
	return slices.Compact(w.faults)
}

func (w *walker) enter(s step, value *structpb.Value, t reflect.Type) {
	w.path = append(w.path, s)
	w.walk(value, t)
	w.path = w.path[:len(w.path)-1]
}

func (w *walker) walk(value *structpb.Value, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if object.IsNull(value) || t.Kind() == reflect.Interface {
		return
	}
	if t.Kind() == reflect.Struct && value.GetStructValue() != nil && isSchemaOrElse(t) {
		t = reflect.TypeFor[node]()
	}
	if t.Kind() == reflect.Struct && layoutOf(t).decodesItself {
		w.decodeAs(value, t)
		return
	}
	if want, got := typeName(t), object.TypeOf(value); want != got && (want != "an integer" || got != "a number") {
		hint := ""
		if want == "a string" && value.GetStructValue() == nil && value.GetListValue() == nil {
			hint = "; put it in quotes"
		}
		w.fault("", "Invalid value: must be %s, not %s%s", want, got, hint)
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		w.walkStruct(value.GetStructValue(), t)
	case reflect.Map:
		for key, entry := range value.GetStructValue().GetFields() {
			w.enter(step{key: key, inMap: true}, entry, t.Elem())
		}
	case reflect.Slice:
		if _, err := base64.StdEncoding.DecodeString(value.GetStringValue()); err != nil {
			w.fault("", "Invalid value: must be base64")
		}
		for i, item := range value.GetListValue().GetValues() {
			w.enter(step{index: i, inList: true}, item, t.Elem())
		}
	case reflect.Int32, reflect.Int64:
		if n := value.GetNumberValue(); n != math.Trunc(n) || math.Abs(n+0.5) > math.Ldexp(1, t.Bits()-1) {
			w.fault("", "Invalid value: %v: must be an integer of %d bits", n, t.Bits())
		}
	}
}

func (w *walker) walkStruct(o *structpb.Struct, t reflect.Type) {
	fields := layoutOf(t).fields
	for key, value := range o.GetFields() {
		field, known := fields[key]
		if !known {
			w.fault(key, "%s", strings.TrimPrefix(unknownField, ": "))
			continue
		}
		w.enter(step{key: key}, value, field.of)
		if field.mergeKey != "" {
			w.unique(o, key, field.mergeKey)
		}
	}
	if rule := w.rules[t]; rule != nil {
		rule(w, o)
	}
}

// decodeAs lets a type such as a quantity or a time judge its own value.
func (w *walker) decodeAs(value *structpb.Value, t reflect.Type) {
	text, err := json.Marshal(object.ToGo(value, object.Integers))
	if err == nil {
		err = json.Unmarshal(text, reflect.New(t).Interface())
	}
	if err != nil {
		w.fault("", "Invalid value: must be a valid %s", t.Name())
	}
}

// isSchemaOrElse recognises the unions in a schema, whose own decoding overlooks unknown keywords.
func isSchemaOrElse(t reflect.Type) bool {
	return t == reflect.TypeFor[extv1.JSONSchemaPropsOrArray]() || t == reflect.TypeFor[extv1.JSONSchemaPropsOrBool]()
}

// typeName uses the words of [object.TypeOf].
func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return "a string"
		}
		return "an array"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "an integer"
	}
}

// layout is how a struct is written in JSON.
type layout struct {
	decodesItself bool
	fields        map[string]layoutField
}

type layoutField struct {
	of reflect.Type
	// mergeKey tells a list's items apart.
	mergeKey string
}

var layouts sync.Map // of *layout, by reflect.Type

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{decodesItself: reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()), fields: map[string]layoutField{}}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			for name, inner := range layoutOf(field.Type).fields {
				l.fields[name] = inner
			}
		case name != "" && name != "-":
			key := field.Tag.Get("patchMergeKey")
			// The other keys, such as a port's number, are only part of what tells items apart.
			if key != "name" && key != "mountPath" {
				key = ""
			}
			l.fields[name] = layoutField{field.Type, key}
		}
	}
	layouts.Store(t, l)
	return l
}

// require reports each field, given as a path with dots, that is missing or empty.
func (w *walker) require(o *structpb.Struct, paths ...string) {
	for _, path := range paths {
		value := object.Field(o, strings.Split(path, ".")...)
		text, isText := object.AsString(value)
		if object.IsNull(value) || isText && text == "" || value.GetListValue() != nil && len(value.GetListValue().GetValues()) == 0 {
			w.fault(path, "Required value")
		}
	}
}

func (w *walker) oneOf(o *structpb.Struct, path string, allowed ...string) {
	if text := object.Text(o, strings.Split(path, ".")...); text != "" && !slices.Contains(allowed, text) {
		w.fault(path, `Unsupported value: %q: supported values: "%s"`, text, strings.Join(allowed, `", "`))
	}
}

func (w *walker) between(o *structpb.Struct, key string, least, most float64) {
	if number, ok := object.Field(o, key).GetKind().(*structpb.Value_NumberValue); ok && (number.NumberValue < least || number.NumberValue > most) {
		w.fault(key, "Invalid value: %.0f: must be between %.0f and %.0f", number.NumberValue, least, most)
	}
}

// format holds a string, if there is one, to one of apimachinery's checks.
func (w *walker) format(o *structpb.Struct, check func(string) []string, keys ...string) {
	if text := object.Text(o, keys...); text != "" {
		w.invalid(strings.Join(keys, "."), check(text))
	}
}

func (w *walker) invalid(path string, problems []string) {
	for _, problem := range problems {
		problem, _, _ = strings.Cut(problem, " (e.g.") // Examples and a regular expression follow.
		w.fault(path, "Invalid value: %s", problem)
	}
}

// unique reports each item of a list whose key an earlier one has.
func (w *walker) unique(o *structpb.Struct, list, key string) {
	seen := map[string]bool{}
	for i, item := range object.Items(o, list) {
		name := object.Text(item.GetStructValue(), key)
		if seen[name] && name != "" {
			w.fault(list+"["+strconv.Itoa(i)+"]."+key, "Duplicate value: %q", name)
		}
		seen[name] = true
	}
}
