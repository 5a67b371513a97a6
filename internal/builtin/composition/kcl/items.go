package kcl

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/builtin/kclprogram"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// item is one of the objects that a program gave.
type item struct {
	*structpb.Struct
	index int
}

func (it item) describe() string {
	return fmt.Sprintf("items[%d] (%s)", it.index, cmp.Or(object.Identify(it.Struct).String(), "no kind"))
}

// itemsOf gives the items as they are after the release has passed them on as a YAML stream.
func (s *step) itemsOf(call *xfn.Call, output kclprogram.Output) (items []item, err error) {
	for i, node := range output.Items {
		switch {
		case node.IsNull() && s.skipsNullItems:
			continue
		case node.IsNull():
			return nil, fmt.Errorf("items[%d] is None, which crashes the releases before v0.12.1", i)
		case node.Kind() != yamltree.Mapping:
			return nil, fmt.Errorf("items[%d] is %s, not an object", i, node.Kind())
		}
		for _, path := range [][]string{{"metadata", "annotations"}, {"metadata"}} {
			if parent, key := node.Get(path[:len(path)-1]...), path[len(path)-1]; parent.Get(key) != nil && parent.Get(key).Len() == 0 {
				parent.Delete(key)
			}
		}
		if last, key := lastValue(node); s.losesLineBreak(last, i, output) {
			last.SetText(strings.TrimSuffix(last.Text(), "\n"))
			call.Warnf("items[%d] ends with the text of %q, whose last line break the release drops; put another field after it to keep that", i, key)
		}
		value, err := object.FromGo(node.Value())
		if err != nil {
			return nil, fmt.Errorf("items[%d]: %w", i, err)
		}
		items = append(items, item{value.GetStructValue(), i})
	}
	isComposed := s.Spec.Target == targetDefault || s.Spec.Target == targetResources
	if output.Whole && isComposed && output.Last.Get("kind") == nil {
		call.Warnf("the program sets no items, so its whole output is taken as one resource")
	}
	return items, nil
}

// lastValue returns the scalar that is written last, and the nearest key.
func lastValue(node *yamltree.Node) (last *yamltree.Node, key string) {
	for last = node; last.Kind() != yamltree.Scalar && last.Len() > 0; {
		if last.Kind() == yamltree.Sequence {
			last = last.Item(last.Len() - 1)
			continue
		}
		for name, value := range last.Entries() {
			key, last = name, value
		}
	}
	return last, key
}

// losesLineBreak knows where the release cuts a document just before its final line
// break, which belongs to the value if that is a block of text.
func (s *step) losesLineBreak(last *yamltree.Node, index int, output kclprogram.Output) bool {
	if !last.IsLiteral() || !strings.HasSuffix(last.Text(), "\n") {
		return false
	}
	if index < len(output.Items)-1 {
		// Its YAML library puts text with an emoji in quotes.
		return !strings.ContainsFunc(last.Text(), func(r rune) bool { return utf16.RuneLen(r) > 1 })
	}
	lastOfAll, _ := lastValue(output.Last)
	return s.isDirect && last == lastOfAll
}
