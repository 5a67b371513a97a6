package starlark

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	yaml "go.yaml.in/yaml/v2"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func fromNode(n *yamltree.Node) starlark.Value {
	return fromNodeBut(n, func(string) bool { return false })
}

// fromNodeBut leaves the collections under some keys [deferred].
func fromNodeBut(n *yamltree.Node, defers func(key string) bool) starlark.Value {
	switch n.Kind() {
	case yamltree.Mapping:
		dict := starlark.NewDict(n.Len())
		for key, value := range n.Entries() {
			var child starlark.Value = deferred{value}
			if value.Kind() == yamltree.Scalar || !defers(key) {
				child = fromNodeBut(value, defers)
			}
			_ = dict.SetKey(starlark.String(key), child) // a new dict takes any string
		}
		return dict
	case yamltree.Sequence:
		items := make([]starlark.Value, n.Len())
		for i, item := range n.Items() {
			items[i] = fromNodeBut(item, defers)
		}
		return starlark.NewList(items)
	}
	if n.Type() == yamltree.StringType {
		return starlark.String(n.Text()) // with one allocation, not two
	}
	return fromScalar(n.Value())
}

func fromScalar(value any) starlark.Value {
	switch v := value.(type) {
	case string:
		return starlark.String(v)
	case bool:
		return starlark.Bool(v)
	case int:
		return starlark.MakeInt(v)
	case int64:
		return starlark.MakeInt64(v)
	case uint64:
		return starlark.MakeUint64(v)
	case float64:
		return starlark.Float(v)
	case time.Time:
		return startime.Time(v)
	default:
		return starlark.None
	}
}

// fromYAML converts what go-yaml decodes, with the keys of a mapping sorted.
func fromYAML(value any) starlark.Value {
	switch v := value.(type) {
	case map[any]any:
		dict := starlark.NewDict(len(v))
		for _, key := range slices.SortedFunc(maps.Keys(v), func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
			_ = dict.SetKey(fromScalar(key), fromYAML(v[key])) // a new dict takes any scalar
		}
		return dict
	case []any:
		items := make([]starlark.Value, len(v))
		for i, item := range v {
			items[i] = fromYAML(item)
		}
		return starlark.NewList(items)
	default:
		return fromScalar(v)
	}
}

// toGo returns plain data, with a yaml.MapSlice for each dict. The text of an
// error starts with the place of the fault, as in `[0]["spec"]: `.
func toGo(value starlark.Value, maxBytes int) (any, error) {
	if _, err := measure(maxBytes, value); err != nil {
		return nil, fmt.Errorf(": %w", err)
	}
	return export(value)
}

func export(value starlark.Value) (any, error) {
	switch v := value.(type) {
	case deferred:
		return export(fromNode(v.node))
	case *starlark.Dict:
		return exportDict(v)
	case *starlark.List, starlark.Tuple:
		return exportList(v.(starlark.Indexable))
	default:
		return exportScalar(v)
	}
}

func exportDict(dict *starlark.Dict) (any, error) {
	entries := make(yaml.MapSlice, 0, dict.Len())
	for key, value := range dict.Entries() {
		k, keyErr := exportScalar(key)
		v, valueErr := export(value)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return nil, fmt.Errorf("[%s]%w", key, err)
		}
		entries = append(entries, yaml.MapItem{Key: k, Value: v})
	}
	return entries, nil
}

func exportList(list starlark.Indexable) (any, error) {
	items := make([]any, list.Len())
	for i := range items {
		var err error
		if items[i], err = export(list.Index(i)); err != nil {
			return nil, fmt.Errorf("[%d]%w", i, err)
		}
	}
	return items, nil
}

func exportScalar(value starlark.Value) (any, error) {
	switch v := value.(type) {
	case starlark.NoneType:
		return nil, nil
	case starlark.String:
		return string(v), nil
	case starlark.Bool:
		return bool(v), nil
	case starlark.Float:
		return float64(v), nil
	case startime.Time:
		return time.Time(v), nil
	case starlark.Int:
		if signed, ok := v.Int64(); ok {
			return signed, nil
		}
		if unsigned, ok := v.Uint64(); ok {
			return unsigned, nil
		}
		return nil, errors.New(": the integer does not fit in 64 bits")
	}
	return nil, fmt.Errorf(": a %s cannot be written as YAML", value.Type())
}

func toNode(value starlark.Value) (*yamltree.Node, error) {
	data, err := toGo(value, maxOutput)
	if err != nil {
		return nil, err
	}
	return buildNode(data)
}

func buildNode(data any) (*yamltree.Node, error) {
	switch v := data.(type) {
	case yaml.MapSlice:
		mapping := yamltree.Map()
		for _, entry := range v {
			child, err := buildNode(entry.Value)
			if err != nil {
				return nil, err
			}
			if key, ok := entry.Key.(string); ok {
				mapping.Add(key, child)
			} else {
				mapping.Set(fmt.Sprint(entry.Key), child)
			}
		}
		return mapping, nil
	case []any:
		list := yamltree.List()
		for _, item := range v {
			child, err := buildNode(item)
			if err != nil {
				return nil, err
			}
			list.Append(child)
		}
		return list, nil
	default:
		return yamltree.FromValue(v)
	}
}
