package applyreplacements

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// read returns the source's node itself if it is taken whole, so a target that
// changes it also changes what later targets get, as in kustomize.
func (s *source) read(root *yamltree.Node) (*yamltree.Node, error) {
	matches, err := s.path.Find(root, dotpath.Read)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 || isEmpty(matches[0].Node) {
		return nil, errors.New("missing or empty")
	}
	value := matches[0].Node
	if s.Options.Delimiter == "" {
		return value, nil
	}
	if value.Kind() != yamltree.Scalar {
		return nil, fmt.Errorf("a delimiter cannot split %s", value.Kind())
	}
	parts := strings.Split(value.Text(), s.Options.Delimiter)
	if s.Options.Index < 0 || s.Options.Index >= len(parts) {
		return nil, fmt.Errorf("%q has no part %d when split by %q", value.Text(), s.Options.Index, s.Options.Delimiter)
	}
	return withText(value, parts[s.Options.Index]), nil
}

func isEmpty(n *yamltree.Node) bool { return n.IsNull() || n.Kind() != yamltree.Scalar && n.Len() == 0 }

// untyped returns the scalar that a sourceValue stands for.
func untyped(text string) *yamltree.Node {
	if n := yamltree.Plain(text); !n.IsNull() {
		return n
	}
	return yamltree.String(text)
}

// withText returns a copy of a scalar with other text. A string stays one.
func withText(scalar *yamltree.Node, text string) *yamltree.Node {
	changed := scalar.Copy()
	if scalar.Type() == yamltree.StringType {
		changed.SetText(text)
	} else {
		changed.SetPlain(text)
	}
	return changed
}

func (a applyReplacements) assign(target dotpath.Match, o options, value *yamltree.Node) error {
	field := target.Node
	if o.Delimiter != "" {
		if field.Kind() != yamltree.Scalar || value.Kind() != yamltree.Scalar {
			return fmt.Errorf("a delimiter cannot put %s into %s", value.Kind(), field.Kind())
		}
		value = withText(value, o.splice(field.Text(), value.Text()))
	}
	switch {
	case !a.kustomize5 || field.Kind() != yamltree.Scalar || field.IsNull() && value.Kind() != yamltree.Scalar:
		replace(field, value)
	case value.Kind() != yamltree.Scalar:
		return fmt.Errorf("is a scalar, and this release cannot put %s there", value.Kind())
	case field.Type() != yamltree.StringType:
		krm.Retype(field, target.Path, value.Text())
	case field.Text() != value.Text():
		field.SetText(value.Text())
	}
	return nil
}

// splice replaces one part of a delimited text, or adds one before or behind.
func (o options) splice(text, part string) string {
	switch {
	case o.Index < 0:
		return part + o.Delimiter + text
	case o.Index > strings.Count(text, o.Delimiter):
		return text + o.Delimiter + part
	}
	parts := strings.SplitN(text, o.Delimiter, o.Index+2)
	parts[o.Index] = part
	return strings.Join(parts, o.Delimiter)
}

// replace gives a field the value's type too, and its comment, which may be a setter's.
func replace(field, value *yamltree.Node) {
	if comment := value.Comment(); comment != "" && value.Kind() == yamltree.Scalar {
		field.SetComment(comment)
	}
	switch {
	case yamltree.Equal(field, value):
	case field.IsQuoted() && yamltree.Equal(value, yamltree.String(value.Text())):
		field.SetText(value.Text())
	default:
		field.Replace(value)
	}
}
