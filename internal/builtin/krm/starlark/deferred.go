package starlark

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// A dict takes ten times the memory of its mapping, and most scripts use little of a resource. So
// a collection under a key that the script does not spell is at first left as it is. A script
// that does look at one is run again, over a whole copy. It has no effects, so nobody can tell.

// deferred stands for such a collection. It can be passed around, and any other use stops the script.
type deferred struct{ node *yamltree.Node }

var errLookedAt = errors.New("the script looked at a deferred value")

func (deferred) Freeze()                                          {}
func (deferred) String() string                                   { panic(errLookedAt) }
func (deferred) Type() string                                     { panic(errLookedAt) }
func (deferred) Truth() starlark.Bool                             { panic(errLookedAt) }
func (deferred) Hash() (uint32, error)                            { panic(errLookedAt) }
func (deferred) Len() int                                         { panic(errLookedAt) }
func (deferred) Iterate() starlark.Iterator                       { panic(errLookedAt) }
func (deferred) Get(starlark.Value) (starlark.Value, bool, error) { panic(errLookedAt) }
func (deferred) Attr(string) (starlark.Value, error)              { panic(errLookedAt) }
func (deferred) AttrNames() []string                              { panic(errLookedAt) }

func (deferred) CompareSameType(syntax.Token, starlark.Value, int) (bool, error) { panic(errLookedAt) }

// view is the ResourceList as a script sees it.
type view struct {
	*starlark.Dict
	// sent has the tree of each item that has deferred parts.
	sent map[*starlark.Dict]*yamltree.Node
}

func wholeView(list *yamltree.Node) view { return view{Dict: fromNode(list).(*starlark.Dict)} }

// partialView has of each item only the collections under the keys that the script spells.
func partialView(list *yamltree.Node, script string) view {
	spelt := map[string]bool{}
	defers := func(key string) bool {
		found, known := spelt[key]
		if !known {
			found = strings.Contains(script, `"`+key+`"`) || strings.Contains(script, "'"+key+"'")
			spelt[key] = found
		}
		return !found
	}
	items, rest := list.Get("items"), list.Shallow()
	rest.Set("items", yamltree.List())
	v, dicts := wholeView(rest), make([]starlark.Value, items.Len())
	v.sent = make(map[*starlark.Dict]*yamltree.Node, len(dicts))
	for i, item := range items.Items() {
		dicts[i] = fromNodeBut(item, defers)
		if dict, ok := dicts[i].(*starlark.Dict); ok && !item.HasAliases() {
			v.sent[dict] = item
		}
	}
	_ = v.SetKey(starlark.String("items"), starlark.NewList(dicts)) // the key is there, and the dict is not frozen
	return v
}

// itemNodes returns the trees of a script's items. They share with the sent ones what has stayed in its place.
func (v view) itemNodes(items starlark.Value) (*yamltree.Node, error) {
	list, isList := items.(*starlark.List)
	if !isList {
		return toNode(items)
	}
	if _, err := measure(maxOutput, list); err != nil {
		return nil, fmt.Errorf(": %w", err)
	}
	idOf := func(root *yamltree.Node) string {
		return root.Get("metadata", "annotations", resource.IDAnnotation).Text()
	}
	nodes, sent, bearers := make([]*yamltree.Node, list.Len()), make([]*yamltree.Node, list.Len()), map[string]int{}
	ids := make([]string, len(nodes))
	list.Freeze() // since iterating over a value writes to it otherwise, and items may share one
	err := parallel.EachIfMany(len(nodes), func(i int) (err error) {
		dict, _ := list.Index(i).(*starlark.Dict)
		sent[i] = v.sent[dict]
		if nodes[i], err = rebuild(list.Index(i), sent[i]); err != nil {
			return fmt.Errorf("[%d]%w", i, err)
		}
		ids[i] = idOf(nodes[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		bearers[id]++
	}
	_ = parallel.EachIfMany(len(nodes), func(i int) error {
		// Only the sure successor of a resource may keep its nodes.
		if sent[i] != nil && (ids[i] != idOf(sent[i]) || bearers[ids[i]] > 1) {
			nodes[i], _ = rebuild(list.Index(i), nil) // it has just been built
		}
		return nil
	})
	return yamltree.List(nodes...), nil
}

// rebuild takes the node that was sent at the value's place, or nil.
func rebuild(value starlark.Value, sent *yamltree.Node) (*yamltree.Node, error) {
	if part, ok := value.(deferred); ok && part.node == sent {
		return sent, nil
	}
	if text, ok := value.(starlark.String); ok && sent.Type() == yamltree.StringType && sent.Text() == string(text) {
		return sent, nil
	}
	dict, isDict := value.(*starlark.Dict)
	if !isDict || sent.Kind() != yamltree.Mapping {
		data, err := export(value)
		if err != nil {
			return nil, err
		}
		return buildNode(data)
	}
	sentAt := func(key string) *yamltree.Node { return sent.Get(key) }
	const few = 32 // keys, for which a search is quicker than a map
	if sent.Len() > few {
		index := maps.Collect(sent.Entries())
		sentAt = func(key string) *yamltree.Node { return index[key] }
	}
	mapping := yamltree.Map()
	for key, child := range dict.Entries() {
		name, isText := key.(starlark.String)
		if !isText {
			return rebuild(value, nil)
		}
		node, err := rebuild(child, sentAt(string(name)))
		if err != nil {
			return nil, fmt.Errorf("[%s]%w", key, err)
		}
		mapping.Add(string(name), node)
	}
	return mapping, nil
}
