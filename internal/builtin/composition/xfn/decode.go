package xfn

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/object"
)

// Schema decodes values into Go structs as one release of a function does.
//
// A struct field is named, case-sensitively, by its json tag. A since tag gives
// the first release that has it, and an until tag the first that no longer does.
// Null leaves a field zero. A *structpb.Value or *structpb.Struct takes the
// value as it is.
type Schema struct {
	Release builtin.Release
	// Strict makes an unknown field an error.
	Strict bool
}

// Header holds the fields that every input may have and no function reads.
type Header struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Metadata   *structpb.Struct `json:"metadata"`
}

// Decode fills what into points at, and returns the paths of the unknown fields
// that it passed over. Paths start with the given one.
func (s Schema) Decode(path string, value *structpb.Value, into any) (ignored []string, err error) {
	d := decoder{Schema: s}
	err = d.decode(path, value, reflect.ValueOf(into).Elem())
	return d.ignored, err
}

type decoder struct {
	Schema
	ignored []string
}

func (d *decoder) decode(path string, value *structpb.Value, into reflect.Value) error {
	if object.IsNull(value) {
		return nil
	}
	if into.Type() == reflect.TypeFor[*structpb.Value]() {
		into.Set(reflect.ValueOf(value))
		return nil
	}
	if into.Kind() == reflect.Pointer && into.Type() != reflect.TypeFor[*structpb.Struct]() {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if want, got := typeFor(into), object.TypeOf(value); want != got {
		return fmt.Errorf("%s must be %s, not %s", path, want, got)
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(value.GetStringValue())
	case reflect.Bool:
		into.SetBool(value.GetBoolValue())
	case reflect.Int64, reflect.Uint64:
		return decodeInteger(path, value.GetNumberValue(), into)
	case reflect.Slice:
		return d.decodeList(path, value.GetListValue().GetValues(), into)
	case reflect.Pointer:
		into.Set(reflect.ValueOf(value.GetStructValue()))
	default:
		return d.decodeObject(path, value.GetStructValue().GetFields(), into)
	}
	return nil
}

// typeFor is [TypeOf] for the Go types that inputs are made of.
func typeFor(v reflect.Value) string {
	switch v.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Int64, reflect.Uint64:
		return "a number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

func decodeInteger(path string, n float64, into reflect.Value) error {
	switch {
	case n != math.Trunc(n) || math.Abs(n) >= math.MaxInt64:
		return fmt.Errorf("%s must be a 64-bit integer, not %v", path, n)
	case into.CanInt():
		into.SetInt(int64(n))
	case n < 0:
		return fmt.Errorf("%s must not be negative", path)
	default:
		into.SetUint(uint64(n))
	}
	return nil
}

func (d *decoder) decodeList(path string, items []*structpb.Value, into reflect.Value) error {
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.decode(path+"["+strconv.Itoa(i)+"]", item, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeObject(path string, fields map[string]*structpb.Value, into reflect.Value) error {
	decodeMember := d.decodeField
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMapWithSize(into.Type(), len(fields)))
		decodeMember = d.decodeEntry
	}
	if path != "" {
		path += "."
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if err := decodeMember(path+key, key, fields[key], into); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeEntry(path, key string, value *structpb.Value, into reflect.Value) error {
	entry := reflect.New(into.Type().Elem()).Elem()
	err := d.decode(path, value, entry)
	into.SetMapIndex(reflect.ValueOf(key), entry)
	return err
}

func (d *decoder) decodeField(path, key string, value *structpb.Value, into reflect.Value) error {
	var reason string
	switch f, known := fieldsOf(into.Type())[key]; {
	case !known:
	case f.since != "" && !d.Release.AtLeast(f.since):
		reason = fmt.Sprintf(" (it needs release %s or later)", f.since)
	case f.until != "" && d.Release.AtLeast(f.until):
		reason = fmt.Sprintf(" (release %s removed it)", f.until)
	default:
		return d.decode(path, value, into.FieldByIndex(f.index))
	}
	if d.Strict {
		return fmt.Errorf("unknown field %s%s", path, reason)
	}
	d.ignored = append(d.ignored, path+reason)
	return nil
}

type field struct {
	index        []int
	since, until builtin.Release
}

var fieldsByType sync.Map

func fieldsOf(t reflect.Type) map[string]field {
	cached, _ := fieldsByType.Load(t)
	if fields, ok := cached.(map[string]field); ok {
		return fields
	}
	fields := map[string]field{}
	for _, f := range reflect.VisibleFields(t) {
		if name := f.Tag.Get("json"); name != "" {
			fields[name] = field{f.Index, builtin.Release(f.Tag.Get("since")), builtin.Release(f.Tag.Get("until"))}
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}
