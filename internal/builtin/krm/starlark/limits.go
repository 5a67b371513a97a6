package starlark

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const (
	maxSteps    = 200_000_000
	maxLogBytes = 1 << 20

	// A script can build a value that contains itself, or that repeats one part
	// until it fills memory when written out.
	maxDepth  = 500
	maxValues = 10_000_000

	maxIntegerBits = 1 << 20

	maxOutput = 2 * resource.MaxFileSize // the input, and as much again

)

// limits are those of one run.
type limits struct{ steps uint64 }

// room is what is left for values that are about to be written out.
type room struct{ values, bytes int }

// measure refuses values that are too large to write out in a number of bytes,
// and otherwise returns about how many they take.
func measure(bytes int, values ...starlark.Value) (int, error) {
	left := room{maxValues, bytes}
	for _, value := range values {
		if !left.take(value, 0) {
			return 0, fmt.Errorf("a value contains itself, is nested more than %d deep, or has more than %d parts or %d MiB", maxDepth, maxValues, bytes>>20)
		}
	}
	return bytes - left.bytes, nil
}

func (r *room) take(value starlark.Value, depth int) bool {
	r.values, r.bytes = r.values-1, r.bytes-depth // for its indentation
	switch v := value.(type) {
	case starlark.String, starlark.Bytes:
		r.bytes -= starlark.Len(v)
	case starlark.Int:
		r.bytes -= bitLength(v) / 3
	case deferred:
		return r.takeNode(v.node, depth)
	case *starlark.Dict:
		for key, child := range v.Entries() {
			r.values++
			if depth == maxDepth || !r.take(key, 0) || !r.take(child, depth+1) {
				return false
			}
		}
	case *starlark.List, starlark.Tuple, *starlark.Set:
		for child := range starlark.Elements(v.(starlark.Iterable)) {
			if depth == maxDepth || !r.take(child, depth+1) {
				return false
			}
		}
	}
	return r.values >= 0 && r.bytes >= 0
}

func (r *room) takeNode(n *yamltree.Node, depth int) bool {
	r.values, r.bytes = r.values-1, r.bytes-depth-len(n.Text())
	for key, child := range n.Entries() {
		r.values, r.bytes = r.values-2, r.bytes-len(key)
		if depth == maxDepth || !r.takeNode(child, depth+1) {
			return false
		}
	}
	for _, child := range n.Items() {
		if depth == maxDepth || !r.takeNode(child, depth+1) {
			return false
		}
	}
	return r.values >= 0 && r.bytes >= 0
}

func bitLength(n starlark.Int) int {
	if _, small := n.Int64(); small {
		return 0
	}
	return n.BigInt().BitLen()
}

func checkItems(count float64) error {
	if count > maxValues {
		return fmt.Errorf("the result is over the limit of %d items", maxValues)
	}
	return nil
}

// checkLength refuses a number of copies of a string or a list.
func checkLength(value starlark.Value, times float64) error {
	switch value.(type) {
	case starlark.String, starlark.Bytes:
		return limit.Text(float64(starlark.Len(value)) * times)
	case *starlark.List, starlark.Tuple:
		return checkItems(float64(starlark.Len(value)) * times)
	}
	return nil
}

func checkProduct(x, y starlark.Value) error {
	a, xIsInt := x.(starlark.Int)
	b, yIsInt := y.(starlark.Int)
	switch {
	case xIsInt && yIsInt && bitLength(a)+bitLength(b) > maxIntegerBits:
		return fmt.Errorf("the integer is over the limit of %d bits", maxIntegerBits)
	case xIsInt:
		return checkLength(y, float64(a.Float()))
	case yIsInt:
		return checkLength(x, float64(b.Float()))
	}
	return nil
}

// values returns the arguments, with those that are named.
func (c call) values() []starlark.Value {
	values := c.args[:len(c.args):len(c.args)]
	for _, pair := range c.kwargs {
		values = append(values, pair[1])
	}
	return values
}

// text returns a positional argument if it is a string.
func (c call) text(i int) (text string) {
	if i < len(c.args) {
		text, _ = starlark.AsString(c.args[i])
	}
	return text
}

// checkPrintable allows for a named argument, a separator or an indent, between all the others.
func checkPrintable(c call) error {
	if _, err := measure(limit.MaxText, c.values()...); err != nil {
		return err
	}
	return checkFilling(len(c.args), c.values()[len(c.args):]...)
}

// checkFilling refuses to put values into a string, where any may be used a number of times.
func checkFilling(uses int, values ...starlark.Value) error {
	size, err := measure(limit.MaxText, values...)
	if err != nil || limit.Text(float64(uses)*float64(size)) == nil {
		return err
	}
	if dict, ok := values[0].(*starlark.Dict); ok && len(values) == 1 { // as in "%(key)s" % dict
		values = nil
		for _, value := range dict.Entries() {
			values = append(values, value)
		}
	}
	largest := 0
	for _, value := range values {
		size, _ := measure(limit.MaxText, value)
		largest = max(largest, size)
	}
	return limit.Text(float64(uses) * float64(largest))
}

func checkZip(c call) error {
	shortest := maxValues
	for _, arg := range c.args {
		if length := starlark.Len(arg); length >= 0 {
			shortest = min(shortest, length)
		}
	}
	if len(c.args) <= 2 { // whose result is in proportion to them
		return nil
	}
	return checkItems(float64(shortest) * float64(len(c.args)))
}

// methodCheck returns the check for a method whose result can dwarf what it is given, or nil.
func methodCheck(name string) func(receiver string, c call) error {
	switch name {
	case "replace":
		return checkReplace
	case "join":
		return checkJoin
	case "format":
		return func(layout string, c call) error { return checkFilling(strings.Count(layout, "{"), c.values()...) }
	case "split", "rsplit":
		return checkSplit
	case "splitlines":
		return func(text string, _ call) error { return checkItems(float64(strings.Count(text, "\n"))) }
	case "elems", "elem_ords", "codepoints", "codepoint_ords":
		return func(text string, _ call) error { return checkItems(float64(len(text))) }
	case "extend":
		return func(_ string, c call) error {
			if len(c.args) == 0 {
				return nil
			}
			return checkLength(c.args[0], 1)
		}
	}
	return nil
}

func checkReplace(text string, c call) error {
	if len(c.args) > 2 {
		if most, err := starlark.AsInt32(c.args[2]); err == nil && most >= 0 && limit.Text(float64(len(text))+float64(most)*float64(len(c.text(1)))) == nil {
			return nil
		}
	}
	return limit.Replacement(text, c.text(0), c.text(1))
}

func checkSplit(text string, c call) error {
	if separator := c.text(0); separator != "" {
		return checkItems(float64(strings.Count(text, separator)))
	}
	words := 0.0
	for range strings.FieldsSeq(text) {
		words++
	}
	return checkItems(words)
}

func checkJoin(separator string, c call) error {
	size := 0.0
	if len(c.args) > 0 {
		if parts, ok := c.args[0].(starlark.Iterable); ok {
			for part := range starlark.Elements(parts) {
				size += float64(len(separator) + max(starlark.Len(part), 0))
			}
		}
	}
	return limit.Text(size)
}
