package starlark

import (
	"fmt"
	"maps"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

// jsonModule is starlark-go's, within the limits.
func jsonModule() *starlarkstruct.Module {
	m := &starlarkstruct.Module{Name: starjson.Module.Name, Members: maps.Clone(starjson.Module.Members)}
	for name, check := range map[string]func(call) error{"encode": checkEncode, "encode_indent": checkEncode, "decode": checkDecode, "indent": checkIndent} {
		m.Members[name] = checked(m.Members[name], check)
	}
	return m
}

// padding is the length of the named arguments, which are a prefix and an indent.
func padding(c call) int {
	length := 0
	for _, pair := range c.kwargs {
		length += max(starlark.Len(pair[1]), 0)
	}
	return max(length, 1)
}

func checkEncode(c call) error {
	_, err := measure(limit.MaxText/padding(c), c.args...)
	return err
}

func checkIndent(c call) error {
	_, indents := nesting(c.text(0))
	return limit.Text(indents * float64(padding(c)))
}

func checkDecode(c call) error {
	for _, value := range c.values() {
		text, _ := starlark.AsString(value)
		if deepest, _ := nesting(text); deepest > maxDepth {
			return fmt.Errorf("the data is nested past the limit of %d levels", maxDepth)
		}
		if err := manifest.CheckLimits(text); err != nil {
			return err
		}
	}
	return nil
}

// nesting returns how deep JSON goes, and how many indents it takes with a line for each value.
func nesting(text string) (deepest int, indents float64) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest, indents = max(deepest, depth), indents+2*float64(depth)
		case c == ']' || c == '}':
			depth = max(depth-1, 0)
		case c == ',':
			indents += float64(depth)
		}
	}
	return deepest, indents
}
