package applyreplacements

import (
	"cmp"
	"slices"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
)

// item is a resource with its identity at hand.
type item struct {
	*resource.Resource
	id       identity
	position int
	// reads counts how often it has been a source since it was last edited.
	reads int
	keys  dotpath.KeyIndex
}

// keyIndex returns nil until a resource has been read often enough for an index to pay.
func (it *item) keyIndex() dotpath.KeyIndex {
	const often = 16
	if it.reads++; it.reads == often {
		it.keys = dotpath.KeyIndex{}
	}
	return it.keys
}

// trait is one thing that a selector demands: a part of the identity, or a label or an annotation with its value.
type trait struct {
	section, key, value string
	// anyValue is set for a label or an annotation that only has to be there.
	anyValue bool
}

// holders are the items that have, or have had, a trait.
type holders map[*item]bool

// index finds the resources that a selector may match without a look at all the others.
type index struct {
	all []*item
	// byTrait has only the traits that the config asks for.
	byTrait map[trait]holders
}

func newIndex(resources []*resource.Resource, replacements []replacement) *index {
	x := &index{all: make([]*item, len(resources)), byTrait: map[trait]holders{}}
	want := func(s *selector) {
		for _, choices := range s.demands() {
			for _, t := range choices {
				x.byTrait[t] = holders{}
			}
		}
	}
	for _, r := range replacements {
		if r.Source != nil {
			want(&selector{identity: r.Source.identity})
		}
		for _, t := range r.Targets {
			want(t.Select)
		}
	}
	for i, r := range resources {
		x.all[i] = &item{Resource: r, position: i}
		x.edited(x.all[i])
	}
	return x
}

// edited reads an item again.
func (x *index) edited(it *item) {
	it.id, it.reads, it.keys = identity{krm.TypeOf(it.Resource), it.Name(), it.Namespace()}, 0, nil
	note := func(t trait) {
		if h := x.byTrait[t]; h != nil {
			h[it] = true
		}
	}
	placed := it.id
	placed.Namespace = cmp.Or(placed.Namespace, "default")
	for _, t := range placed.traits() {
		note(t)
	}
	for _, section := range []string{"labels", "annotations"} {
		for key, value := range it.Root.Get("metadata", section).Entries() {
			note(trait{section: section, key: key, value: value.Text()})
			note(trait{section: section, key: key, anyValue: true})
		}
	}
}

func (id identity) traits() [5]trait {
	return [...]trait{
		{key: "group", value: id.Group}, {key: "version", value: id.Version}, {key: "kind", value: id.Kind},
		{key: "namespace", value: id.Namespace}, {key: "name", value: id.Name},
	}
}

// demands returns sets of traits. A resource that matches has one of each set.
func (s *selector) demands() (sets [][]trait) {
	for _, t := range s.traits() {
		if t.value != "" {
			sets = append(sets, []trait{t})
		}
	}
	add := func(section string, all requirements) {
		for _, r := range all {
			switch r.operator {
			case "", "<", ">":
				sets = append(sets, []trait{{section: section, key: r.key, anyValue: true}})
			case "=", "==", "in":
				var choices []trait
				for _, value := range r.values {
					choices = append(choices, trait{section: section, key: r.key, value: value})
				}
				sets = append(sets, choices)
			}
		}
	}
	add("labels", s.labels)
	add("annotations", s.annotations)
	return sets
}

// candidates returns, in order, the items that meet the rarest of a selector's demands.
func (x *index) candidates(s *selector) []*item {
	var rarest []trait
	fewest := len(x.all)
	for _, choices := range s.demands() {
		count := 0
		for _, t := range choices {
			count += len(x.byTrait[t])
		}
		if count < fewest {
			rarest, fewest = choices, count
		}
	}
	if rarest == nil {
		return x.all
	}
	found := make([]*item, 0, fewest)
	for _, t := range rarest {
		for it := range x.byTrait[t] {
			found = append(found, it)
		}
	}
	slices.SortFunc(found, func(a, b *item) int { return a.position - b.position })
	return slices.Compact(found)
}
