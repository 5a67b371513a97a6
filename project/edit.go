package project

import (
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// edit returns a func.yaml with the differences between two values spliced in.
func edit(data []byte, from, to *yamltree.Node) ([]byte, error) {
	text, err := resource.DecodeText(data)
	if err != nil {
		return nil, err
	}
	s, err := parse(text)
	if err != nil {
		return nil, err
	}
	known, err := yamltree.FromValue(s.file)
	if err != nil {
		return nil, err
	}
	if from == nil {
		from = known
	}
	// A change under an anchor would reach its aliases too. Then they are written out.
	expanded := s.root.Copy()
	editMapping(expanded, known, from, to)
	editMapping(s.root, known, from, to)
	if !yamltree.Equal(s.root, expanded) {
		s.root = expanded
	}
	var edited strings.Builder
	for _, document := range s.documents {
		part := document.Text()
		if document == s.main {
			if part, err = document.Render(s.root); err != nil {
				return nil, err
			}
		}
		edited.WriteString(part)
	}
	return resource.EncodeText(edited.String(), data), nil
}

// editMapping makes in node the changes that lead from one value to another.
// known is node without its unknown keys and empty values.
func editMapping(node, known, from, to *yamltree.Node) {
	for key, old := range from.Entries() {
		if to.Get(key) != nil {
			continue
		}
		if old.Kind() == yamltree.Mapping && node.Get(key).Kind() == yamltree.Mapping {
			editMapping(node.Edit(key), known.Get(key), old, nil)
			if node.Get(key).Len() > 0 {
				continue // for its unknown keys
			}
		}
		node.Delete(key)
	}
	previous := ""
	for key, value := range to.Entries() {
		switch existing := node.Get(key); {
		case from.Get(key) != nil && yamltree.Equal(from.Get(key), value):
		case existing == nil:
			node.AddAfter(previous, key, value.Copy())
		case existing.Kind() != value.Kind() || value.Kind() != yamltree.Scalar && existing.Len() == 0:
			node.Set(key, value.Copy())
		case value.Kind() == yamltree.Mapping:
			editMapping(node.Edit(key), known.Get(key), from.Get(key), value)
		case value.Kind() == yamltree.Sequence:
			editList(node.Edit(key), known.Get(key), value)
		case value.Type() == yamltree.StringType:
			node.SetString(key, value.Text())
		default:
			node.Set(key, value.Copy())
		}
		if node.Get(key) != nil {
			previous = key
		}
	}
}

// editList keeps each item that is still wanted, as it was or with other values.
func editList(list, known, to *yamltree.Node) {
	items, used := make([]*yamltree.Node, to.Len()), make([]bool, known.Len())
	for _, matches := range []func(a, b *yamltree.Node) bool{yamltree.Equal, sameEntry} {
		for i, wanted := range to.Items() {
			for j, old := range known.Items() {
				if items[i] == nil && !used[j] && matches(old, wanted) {
					items[i], used[j] = list.EditItem(j), true
					editMapping(items[i], old, old, wanted)
				}
			}
		}
	}
	for i, wanted := range to.Items() {
		if items[i] == nil {
			items[i] = wanted.Copy()
		}
	}
	list.SetItems(items)
}

// sameEntry reports whether two items are the same variable, label, volume or subscription.
func sameEntry(a, b *yamltree.Node) bool {
	return slices.ContainsFunc([]string{"name", "key", "path", "source"}, func(key string) bool {
		return a.Get(key) != nil && a.Get(key).Text() == b.Get(key).Text()
	})
}
