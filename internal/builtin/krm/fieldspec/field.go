package fieldspec

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Field is a place in a resource. Nothing on the way to it is created, and no
// alias is expanded, until it is given a value that it lacks. It is valid until
// the visit ends or a sibling is taken from its parent.
type Field struct {
	// Value is for reading only, and is nil for a missing field.
	Value *yamltree.Node

	step     *krm.Step
	resource *resource.Resource
	path     []yamltree.PathStep
}

// Root returns the field that is a whole resource.
func Root(step *krm.Step, r *resource.Resource) Field {
	return Field{r.Root, step, r, make([]yamltree.PathStep, 0, usualDepth)}
}

const usualDepth = 12

var pathPool = sync.Pool{New: func() any { return new([usualDepth]yamltree.PathStep) }}

// Current returns the field's node as it is after an edit.
func (f Field) Current() *yamltree.Node {
	n := f.resource.Root
	for _, step := range f.path {
		if step.Index >= 0 {
			n = n.Item(step.Index)
		} else {
			n = n.Get(step.Key)
		}
	}
	return n
}

// Depart records a departure from the release at this field.
func (f Field) Depart(what string) { f.step.Depart(what, f.resource, f.path) }

// InList reports whether the way to the field passes an item of a list.
func (f Field) InList() bool {
	return slices.ContainsFunc(f.path, func(step yamltree.PathStep) bool { return step.Index >= 0 })
}

// Key returns a field of this mapping.
func (f Field) Key(key string) Field {
	return Field{f.Value.Get(key), f.step, f.resource, append(f.path, yamltree.PathStep{Key: key, Index: -1})}
}

// Fields iterates over the fields of this mapping.
func (f Field) Fields() iter.Seq2[string, Field] {
	return func(yield func(string, Field) bool) {
		for key, value := range f.Value.Entries() {
			if !yield(key, Field{value, f.step, f.resource, append(f.path, yamltree.PathStep{Key: key, Index: -1})}) {
				return
			}
		}
	}
}

// Item returns an item of this list.
func (f Field) Item(i int) Field {
	return Field{f.Value.Item(i), f.step, f.resource, append(f.path, yamltree.PathStep{Index: i})}
}

func (f Field) isItem() bool { return len(f.path) > 0 && f.path[len(f.path)-1].Index >= 0 }

func (f Field) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", dotpath.Format(f.path), err)
}

// SetText makes the field this string.
func (f Field) SetText(text string) error {
	if kind := f.Value.Kind(); kind == yamltree.Mapping || kind == yamltree.Sequence {
		return fmt.Errorf("want a string, found %s", kind)
	}
	if f.Value.Type() != yamltree.StringType || f.Value.Text() != text {
		f.edit().SetText(text)
	}
	return nil
}

// Entry is a key of a mapping and its string value.
type Entry struct{ Key, Value string }

// Entries returns a map's entries in the order of their keys.
func Entries(values map[string]string) []Entry {
	entries := make([]Entry, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, Entry{key, values[key]})
	}
	return entries
}

// CheckSize refuses entries that are too large to put on a number of resources.
func CheckSize(entries []Entry, resources int) error {
	var written krm.Writes
	for _, entry := range entries {
		if err := written.Text(resources, entry.Key, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

// SetEntries puts the entries in this mapping.
func (f Field) SetEntries(entries []Entry) error { return f.setEntries(entries, true) }

// UpdateEntries is like [Field.SetEntries], but adds no key.
func (f Field) UpdateEntries(entries []Entry) error { return f.setEntries(entries, false) }

func (f Field) setEntries(entries []Entry, add bool) error {
	if !f.Value.IsNull() && f.Value.Kind() != yamltree.Mapping {
		return fmt.Errorf("want a mapping, found %s", f.Value.Kind())
	}
	var mapping *yamltree.Node
	for _, entry := range entries {
		old := f.Value.Get(entry.Key)
		if old == nil && !add || old.Type() == yamltree.StringType && old.Text() == entry.Value {
			continue
		}
		if mapping == nil {
			mapping = asMapping(f.edit())
		}
		mapping.SetString(entry.Key, entry.Value)
	}
	return nil
}

// edit returns the field's own node, which is an empty mapping if it was missing.
func (f Field) edit() *yamltree.Node {
	n := f.resource.Root
	for _, step := range f.path {
		var seen, own *yamltree.Node
		if step.Index >= 0 {
			seen, own = n.Item(step.Index), n.EditItem(step.Index)
		} else {
			seen, own = n.Get(step.Key), asMapping(n).Edit(step.Key)
		}
		switch {
		case own == nil:
			own = yamltree.Map()
			n.Add(step.Key, own)
		case own != seen:
			f.Depart(krm.ThroughAlias)
		}
		n = own
	}
	return n
}

func asMapping(n *yamltree.Node) *yamltree.Node {
	if n.IsNull() {
		n.Replace(yamltree.Map())
	}
	return n
}
