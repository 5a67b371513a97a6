package yamltree

import (
	"slices"
	"strings"
)

// Shallow returns a new mapping that shares n's keys and values. Entries can be
// added to it or replaced without changing n. For anything else it is empty.
func (n *Node) Shallow() *Node {
	if n.Kind() != Mapping {
		return Map()
	}
	c := *n
	c.setChildren(slices.Clone(n.children()))
	if c.has(decorated) {
		c.decorate(func(d *decor) { d.anchor = "" })
	}
	return &c
}

// Lifted returns a copy of a list's item that can be the root of a document. It
// shares nothing with other items, and the comments at its "-" are above its first key.
func (n *Node) Lifted() *Node {
	root := n.Clone()
	own := *root.decoration()
	if root.kind != Mapping || len(root.children()) == 0 || own.head+own.comment == "" {
		return root
	}
	first := root.children()[0]
	if own.comment != "" {
		own.head += own.comment + "\n"
		if first.has(afterBlank) {
			own.head += "\n"
		}
	}
	first.decorate(func(d *decor) { d.head = own.head + d.head })
	root.decorate(func(d *decor) { d.head, d.comment = "", "" })
	return root
}

// IndentsLists reports whether the tree's first list was indented under its key.
func (n *Node) IndentsLists() bool { return n.firstIndent(Sequence) > 0 }

// IndentLists makes every list in the tree be written indented under its key.
func (n *Node) IndentLists() {
	for _, child := range n.children() {
		if child.kind == Sequence && child.indent <= 1 {
			child.indent = uint8(defaultLayout.indent + 1)
		}
		child.IndentLists()
	}
}

// firstIndent returns how far the first block collection of a kind stands from its key, or -1.
func (n *Node) firstIndent(kind Kind) int {
	for _, child := range n.children() {
		if n.kind == Mapping && child.kind == kind && child.indent > 0 {
			return int(child.indent) - 1
		}
		if found := child.firstIndent(kind); found >= 0 {
			return found
		}
	}
	return -1
}

// layoutOf learns from a document how its author would have written more of it.
func layoutOf(text string, root *Node) layout {
	l := mappingLayoutOf(text, root)
	if root == nil {
		return l
	}
	if isJSON(root) {
		l.json = true
		if first := root.children()[0]; root.style == flowLines {
			l.indent = max(columnOf(text, int(first.start)), 1)
		}
	}
	l.listIndent = max(root.firstIndent(Sequence), 0)
	return l
}

// mappingLayoutOf is as much of [layoutOf] as block mappings need.
func mappingLayoutOf(text string, root *Node) layout {
	l := defaultLayout
	l.newline = newlineOf(text)
	if root != nil {
		if indent := root.firstIndent(Mapping); indent > 0 {
			l.indent = indent
		}
	}
	return l
}

func isJSON(root *Node) bool {
	return root.kind == Mapping && root.style != plain && len(root.children()) > 0 && root.children()[0].style == doubleQuoted
}

func newlineOf(text string) string {
	if end := lineEnd(text, 0); end < len(text) && text[end] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func lineStart(text string, from int) int {
	start := strings.LastIndexByte(text[:from], '\n') + 1
	if start == 0 && from > 0 && strings.HasPrefix(text, byteOrderMark) {
		return len(byteOrderMark)
	}
	return start
}

func columnOf(text string, offset int) int { return offset - lineStart(text, offset) }
