package yamltree

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Decode stores the node in the value that into points to, following "json"
// struct tags. Any scalar can fill a string, and a *Node field takes the node
// itself. Keys that name no field are ignored. An error is an [*Error].
func (n *Node) Decode(into any) error {
	return decoder{}.decode(n, reflect.ValueOf(into).Elem(), "")
}

// DecodeStrict is like [Node.Decode], but refuses unknown and repeated keys.
func (n *Node) DecodeStrict(into any) error {
	return decoder{strict: true}.decode(n, reflect.ValueOf(into).Elem(), "")
}

type decoder struct{ strict bool }

func (d decoder) decode(n *Node, into reflect.Value, path string) error {
	if n.IsNull() {
		return nil
	}
	switch target := into.Addr().Interface().(type) {
	case **Node:
		*target = n
		return nil
	case json.Unmarshaler:
		return decodeJSON(n, target, path)
	}
	if repeats := n.Repeats(); d.strict && len(repeats) > 0 && into.Kind() != reflect.Interface {
		return decodeError(&Node{line: int32(repeats[0].Line)}, path, "%q is given twice", repeats[0].Key)
	}
	switch kind := into.Kind(); {
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.decode(n, into.Elem(), path)
	case kind == reflect.Interface:
		into.Set(reflect.ValueOf(n.Value()))
		return nil
	case kind == reflect.Struct && n.kind == Mapping:
		return d.decodeStruct(n, into, path)
	case kind == reflect.Map && n.kind == Mapping:
		return d.decodeMap(n, into, path)
	case kind == reflect.Slice && n.kind == Sequence:
		return d.decodeSlice(n, into, path)
	case kind == reflect.String && n.kind == Scalar:
		into.SetString(n.text())
		return nil
	case kind == reflect.Bool && n.Type() == BoolType,
		(into.CanInt() || into.CanUint()) && n.Type() == IntType,
		into.CanFloat() && (n.Type() == IntType || n.Type() == FloatType):
		return decodeJSON(n, into.Addr().Interface(), path)
	}
	return decodeError(n, path, "want %s, found %s", describeType(into), describeNode(n))
}

func decodeJSON(n *Node, into any, path string) error {
	text, err := json.Marshal(n.Value())
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return decodeError(n, path, "%v", err)
	}
	return nil
}

func (d decoder) decodeSlice(n *Node, into reflect.Value, path string) error {
	into.Set(reflect.MakeSlice(into.Type(), n.Len(), n.Len()))
	for i, item := range n.Items() {
		if err := d.decode(item, into.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) decodeMap(n *Node, into reflect.Value, path string) error {
	into.Set(reflect.MakeMap(into.Type()))
	pairs := n.pairs()
	for pair := range slices.Chunk(pairs, 2) {
		key := reflect.ValueOf(pair[0].text()).Convert(into.Type().Key())
		value := reflect.New(into.Type().Elem()).Elem()
		if err := d.decode(pair[1].resolved(), value, path+"."+pair[0].text()); err != nil {
			return err
		}
		into.SetMapIndex(key, value)
	}
	return nil
}

// structFields are those that have a "json" tag.
type structFields struct {
	names   []string
	indexes [][]int
}

// fieldsByType spares each Kptfile and config of a large run from reflecting afresh.
var fieldsByType sync.Map

func fieldsOf(t reflect.Type) *structFields {
	if known, ok := fieldsByType.Load(t); ok {
		return known.(*structFields)
	}
	fields := &structFields{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields.names, fields.indexes = append(fields.names, name), append(fields.indexes, field.Index)
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

func (d decoder) decodeStruct(n *Node, into reflect.Value, path string) error {
	fields := fieldsOf(into.Type())
	for pair := range slices.Chunk(n.pairs(), 2) {
		name := pair[0].text()
		switch i := slices.Index(fields.names, name); {
		case d.strict && i < 0:
			return decodeError(pair[0], path, "unknown field %q (known: %s)", name, strings.Join(fields.names, ", "))
		case i >= 0:
			if err := d.decode(pair[1].resolved(), into.FieldByIndex(fields.indexes[i]), path+"."+name); err != nil {
				return err
			}
		}
	}
	return nil
}

func decodeError(n *Node, path, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if path != "" {
		message = strings.TrimPrefix(path, ".") + ": " + message
	}
	return &Error{Line: n.Line(), Message: message}
}

func describeType(v reflect.Value) string {
	switch kind := v.Kind(); {
	case kind == reflect.Struct, kind == reflect.Map:
		return "a mapping"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case v.CanFloat():
		return "a number"
	default:
		return "an integer"
	}
}

func describeNode(n *Node) string {
	if n.kind == Scalar {
		return fmt.Sprintf("%.40q", n.text())
	}
	return n.kind.String()
}
