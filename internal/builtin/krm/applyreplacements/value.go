package applyreplacements

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// read returns the source's node itself if it is taken whole, so a target that
// changes it also changes what later targets get, as in kustomize.
func (run *run) read(s *source, from *item) (*yamltree.Node, error) {
	matches, err := s.path.With(from.keyIndex()).Find(from.Root, dotpath.Read)
	if len(matches) > 0 && matches[0].Rest != nil {
		run.step.Depart(intoText, from.Resource, matches[0].Path)
		matches, err = findInText(matches[0])
	}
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

const (
	notTwice   = "did not insert a value that is already there"
	collection = "a list or mapping where only text fits"
)

func (run *run) assign(r *resource.Resource, target dotpath.Match, o options, value *yamltree.Node) error {
	field := target.Node
	if o.Delimiter != "" {
		if field.Kind() != yamltree.Scalar || value.Kind() != yamltree.Scalar {
			err := fmt.Errorf("a delimiter cannot put %s into %s", value.Kind(), field.Kind())
			if field.Kind() == yamltree.Scalar {
				return krm.Refusal(collection, err)
			}
			return err
		}
		text := o.splice(field.Text(), value.Text())
		if text != field.Text() && o.holds(field.Text(), value.Text()) {
			run.step.Depart(notTwice, r, target.Path)
			return nil
		}
		value = withText(value, text)
	}
	switch {
	case !run.kustomize5 || field.Kind() != yamltree.Scalar || field.IsNull() && value.Kind() != yamltree.Scalar:
		wantsStrings := krm.WantsStrings(r, field)
		replace(field, value)
		if wantsStrings {
			run.step.KeepStrings(r, target.Path, field)
		}
	case value.Kind() != yamltree.Scalar:
		return krm.Refusal(collection, fmt.Errorf("is a scalar, and this release cannot put %s there", value.Kind()))
	case field.Type() != yamltree.StringType:
		old := field.Type()
		run.step.Retype(r, target.Path, field, value.Text())
		if old != yamltree.NullType && old != field.Type() {
			run.step.Depart("wrote a value of another type without the old type's tag", r, target.Path)
		}
	case field.Text() != value.Text():
		field.SetText(value.Text())
	}
	return nil
}

// holds reports whether a delimited text already has the value where
// [options.splice] would put it. The value may itself be several parts.
func (o options) holds(text, value string) bool {
	parts, inserted := strings.Split(text, o.Delimiter), strings.Split(value, o.Delimiter)
	at := func(start int) bool {
		return start >= 0 && start+len(inserted) <= len(parts) && slices.Equal(parts[start:start+len(inserted)], inserted)
	}
	if o.Index < 0 {
		return len(parts) > len(inserted) && at(0)
	}
	// An index past the end appends, after which it may be past the end still or within what was added.
	tail := len(parts) - len(inserted)
	return o.Index < len(parts) && at(o.Index) || tail > 0 && o.Index > tail && at(tail)
}

// dropRepeatedLast removes a list's last item if an earlier one equals it.
func dropRepeatedLast(list *yamltree.Node) bool {
	last := list.Len() - 1
	for i := range last {
		if yamltree.Equal(list.Item(i), list.Item(last)) {
			kept := make([]*yamltree.Node, last)
			for j := range kept {
				kept[j] = list.EditItem(j)
			}
			list.SetItems(kept)
			return true
		}
	}
	return false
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
