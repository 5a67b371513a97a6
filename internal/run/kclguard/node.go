package kclguard

import (
	"maps"
	"slices"
)

// node is an object of the engine's syntax tree. Most are wrapped in another,
// which has their position and holds them under the key "node". It may be nil.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) items(key string) (items []node) {
	list, _ := n[key].([]any)
	for _, item := range list {
		object, _ := item.(map[string]any)
		items = append(items, object)
	}
	return items
}

// dottedName returns the first two names of an identifier, or "" for any other node.
func (n node) dottedName() string {
	switch names := n.items("names"); len(names) {
	case 0:
		return ""
	case 1:
		return names[0].text("node")
	default:
		return names[0].text("node") + "." + names[1].text("node")
	}
}

// firstArgument returns that of a call, or nil if a keyword could take its place.
func (n node) firstArgument() node {
	if arguments := n.items("args"); len(arguments) > 0 && len(n.items("keywords")) == 0 {
		return arguments[0].child("node")
	}
	return nil
}

// walk visits each object in a tree, parents first, and descends while visit returns true.
func walk(tree any, visit func(node) bool) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			walk(item, visit)
		}
	case map[string]any:
		if visit(tree) {
			for _, key := range slices.Sorted(maps.Keys(tree)) {
				walk(tree[key], visit)
			}
		}
	}
}
