package yamltree

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Value returns the node as map[string]any, []any, string, int64, uint64,
// float64, bool or nil.
func (n *Node) Value() any {
	switch n.Kind() {
	case Mapping:
		value := make(map[string]any, len(n.children())/2)
		for key, child := range n.Entries() {
			value[key] = child.Value()
		}
		return value
	case Sequence:
		value := make([]any, len(n.children()))
		for i, child := range n.Items() {
			value[i] = child.Value()
		}
		return value
	default:
		return n.scalarValue()
	}
}

func (n *Node) scalarValue() any {
	switch n.Type() {
	case BoolType:
		return parseBool(n.text())
	case IntType:
		value, _ := parseInt(n.text())
		return value
	case FloatType:
		value, _ := parseFloat(n.text())
		return value
	case StringType:
		return n.text()
	default:
		return nil
	}
}

// FromValue builds a tree from Go data. Keys of a map are sorted. Types other
// than those of [Node.Value] are taken as encoding/json would write them.
func FromValue(value any) (*Node, error) {
	switch v := value.(type) {
	case nil:
		return Null(), nil
	case string:
		return String(v), nil
	case bool:
		return Plain(strconv.FormatBool(v)), nil
	case int, int64, uint64:
		return Plain(fmt.Sprint(v)), nil
	case float64:
		return Plain(formatFloat(v)), nil
	case []any:
		list := List()
		for _, item := range v {
			child, err := FromValue(item)
			if err != nil {
				return nil, err
			}
			list.Append(child)
		}
		return list, nil
	case map[string]any:
		mapping := Map()
		for _, key := range slices.Sorted(maps.Keys(v)) {
			child, err := FromValue(v[key])
			if err != nil {
				return nil, err
			}
			mapping.Add(key, child)
		}
		return mapping, nil
	default:
		return fromJSON(value)
	}
}

func fromJSON(value any) (*Node, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	root, err := ParseValue(string(text))
	if err != nil {
		return nil, err
	}
	root.ResetStyle()
	return root, nil
}

// ResetStyle drops the quoting and flow style of a tree, as for one that was read as JSON.
func (n *Node) ResetStyle() {
	if n.IsQuoted() && ambiguous(n.text()) {
		n.style = doubleQuoted
	} else {
		n.style = plain
	}
	n.line = 0
	n.mark(inPlace, false)
	for _, child := range n.children() {
		child.ResetStyle()
	}
}

// formatFloat writes a whole number as an integer, as JSON does.
func formatFloat(v float64) string {
	switch {
	case math.IsNaN(v):
		return ".nan"
	case math.IsInf(v, 1):
		return ".inf"
	case math.IsInf(v, -1):
		return "-.inf"
	case v == math.Trunc(v) && math.Abs(v) < 1<<63:
		return strconv.FormatInt(int64(v), 10)
	}
	text := strconv.FormatFloat(v, 'g', -1, 64)
	if mantissa, exponent, ok := strings.Cut(text, "e"); ok && !strings.Contains(mantissa, ".") {
		return mantissa + ".0e" + exponent // YAML 1.1 wants the point
	}
	return text
}
