// Package yamltree reads, edits and writes YAML and JSON without disturbing
// what was not edited.
//
// [Parse] gives a [Document] for each document of a stream. Edit its tree freely;
// [Document.Render] then compares the tree with the source text and splices in
// only the differences.
//
// A tree means what it means to Kubernetes: the last of a repeated key counts, "<<"
// overrides the keys above it, and a bare yes is true. Keys are always text.
//
// Aliases and merge keys are resolved by every accessor. A change to an anchored
// node is therefore seen through its aliases, as it would be in an editor, while
// [Node.Edit] and [Node.EnsureMap] change only the place that they name.
package yamltree

import (
	"iter"
	"slices"
	"sync"
)

// Kind is the shape of a node.
type Kind uint8

// The kinds of node. Missing is the kind of a nil *Node.
const (
	Missing Kind = iota
	Scalar
	Mapping
	Sequence
	alias
)

func (k Kind) String() string {
	return [...]string{"nothing", "a scalar", "a mapping", "a list", "an alias"}[k]
}

type style uint8

const (
	plain style = iota // and, for a collection, block style
	singleQuoted
	doubleQuoted
	literal
	folded
	flow
	flowLines // flow style with one entry on each line
)

func (n *Node) resolved() *Node {
	if n != nil && n.kind == alias {
		return n.decoration().target
	}
	return n
}

// Kind returns the node's shape, or Missing for nil.
func (n *Node) Kind() Kind {
	if n == nil {
		return Missing
	}
	return n.kind
}

// Line returns the node's line in its source, or 0 for a node made in memory.
func (n *Node) Line() int {
	if n == nil {
		return 0
	}
	return int(n.line)
}

// KeyLine returns the line of a mapping's key, or 0.
func (n *Node) KeyLine(key string) int {
	if n.Kind() != Mapping {
		return 0
	}
	if _, i := n.lookup(key); i >= 0 {
		return n.children()[i].Line()
	}
	return 0
}

// Text returns a scalar's value as it is spelt, whatever its type. It is empty
// for null, for a collection and for nil.
func (n *Node) Text() string {
	if n.Kind() != Scalar || n.IsNull() {
		return ""
	}
	return n.text()
}

// IsQuoted reports whether a scalar is written in quotes or as a block.
func (n *Node) IsQuoted() bool { return n.Kind() == Scalar && n.style != plain }

// IsLiteral reports whether a scalar is written as a block after "|", so that its lines are those of the file.
func (n *Node) IsLiteral() bool { return n.Kind() == Scalar && n.style == literal }

// IsSingleQuoted reports whether a scalar is written in single quotes.
func (n *Node) IsSingleQuoted() bool { return n.Kind() == Scalar && n.style == singleQuoted }

// Comment returns the comment that ends the node's line, with its "#". For a
// block collection or block scalar that is the line of its key.
func (n *Node) Comment() string {
	if n == nil {
		return ""
	}
	return n.decoration().comment
}

// HasAliases reports whether the tree has an alias or a "<<", by which one node can be reached in two ways.
func (n *Node) HasAliases() bool {
	return n.kind == alias || n.has(mayMerge) || n.unopened() == nil && slices.ContainsFunc(n.children(), (*Node).HasAliases)
}

// Len returns the number of entries or items.
func (n *Node) Len() int {
	switch n.Kind() {
	case Sequence:
		return len(n.children())
	case Mapping:
		return len(n.pairs()) / 2
	default:
		return 0
	}
}

// Get follows a path of mapping keys, and returns nil if it leads nowhere.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		if n.Kind() != Mapping {
			return nil
		}
		value, _ := n.lookup(key)
		n = value.resolved()
	}
	return n
}

// Item returns item i of a sequence, or nil.
func (n *Node) Item(i int) *Node {
	if n.Kind() != Sequence || i < 0 || i >= len(n.children()) {
		return nil
	}
	return n.children()[i].resolved()
}

// Items iterates over a sequence. Any other node has no items.
func (n *Node) Items() iter.Seq2[int, *Node] {
	return func(yield func(int, *Node) bool) {
		if n.Kind() != Sequence {
			return
		}
		for i, item := range n.children() {
			if !yield(i, item.resolved()) {
				return
			}
		}
	}
}

// Entries iterates over a mapping in order. Any other node has no entries.
func (n *Node) Entries() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if n.Kind() != Mapping {
			return
		}
		pairs := n.pairs()
		for i := 0; i < len(pairs); i += 2 {
			if !yield(pairs[i].text(), pairs[i+1].resolved()) {
				return
			}
		}
	}
}

// PathStep is a mapping key or, where Index is not negative, a list index.
type PathStep struct {
	Key   string
	Index int
}

// Walk calls visit for n and each value below it, parents first, and descends
// while visit returns true. It does not follow aliases, so it meets each node
// once, and it skips an entry that a later one overrides. The path is only valid during the call.
func (n *Node) Walk(visit func(path []PathStep, n *Node) bool) {
	n.walkFromTop(false, visit)
}

// WalkWritten is [Node.Walk] over all that the text shows, overridden entries too.
func (n *Node) WalkWritten(visit func(path []PathStep, n *Node) bool) {
	n.walkFromTop(true, visit)
}

var pathPool = sync.Pool{New: func() any { return new([32]PathStep) }}

func (n *Node) walkFromTop(overridden bool, visit func([]PathStep, *Node) bool) {
	if n != nil {
		path := pathPool.Get().(*[32]PathStep)
		n.walk(path[:0], overridden, visit)
		pathPool.Put(path)
	}
}

func (n *Node) walk(path []PathStep, overridden bool, visit func([]PathStep, *Node) bool) {
	if n.kind == alias || !visit(path, n) {
		return
	}
	children := n.children()
	if n.kind == Mapping && !overridden {
		children = n.ownPairs()
	}
	for i, child := range children {
		switch {
		case n.kind == Sequence:
			child.walk(append(path, PathStep{Index: i}), overridden, visit)
		case i%2 == 1:
			child.walk(append(path, PathStep{Key: children[i-1].text(), Index: -1}), overridden, visit)
		}
	}
}
