package yamltree

import (
	"math"
	"math/bits"
	"unsafe"
)

// Node is a scalar, a mapping or a sequence. Its reading methods accept a nil
// receiver, so look-ups can be chained. A node may have only one parent: use
// [Node.Clone] to put it in a second place.
type Node struct {
	// Nodes are most of a render's memory, so one takes 32 bytes: its text or its children
	// are a pointer and a length, as in log/slog's Value. Only this file touches data and
	// size, or changes kind, which says what they are.

	kind  Kind
	style style
	// indent is one more than the distance from the parent's column, or 0 if unknown.
	indent uint8
	flags  flag

	line int32
	// Offsets in the document's text: of the "-", ":" or "?" before the node
	// (or -1), and of the node's content, which follows any anchor and tag.
	indicator, start, end int32

	size uint32
	data unsafe.Pointer
}

type flag uint8

const (
	afterBlank flag = 1 << iota
	// repeats is set for a mapping that was read with a key twice, and mayMerge for one with a "<<".
	// With neither, a look-up can stop at the first key that fits.
	repeats
	mayMerge
	// inPlace is set by the parser, and cleared by every edit but those that patch.go can write:
	// a new value for a scalar, which sets rewritten, and a new last entry for a mapping.
	inPlace
	rewritten

	decorated // data is a *dressing, which holds the content
	unread    // the content is a *span
	roomy     // the children's array is as long as the next power of two
)

func (n *Node) has(f flag) bool { return n.flags&f != 0 }

func (n *Node) mark(f flag, on bool) {
	n.flags &^= f
	if on {
		n.flags |= f
	}
}

// decor holds what few nodes have. It is never changed once it is set, so
// copies of a node may share one.
type decor struct {
	anchor, tag string
	propsStart  int32
	gap         uint8  // the spaces before comment
	head        string // the comment lines above a key or list item
	comment     string // the comment that ends the node's line
	foot        string // the comment lines that end an item, indented as from its keys
	target      *Node  // of an alias
	keyText     string // what a collection that is used as a key is known by
}

// dressing lets a decorated node have new content without a copy of its decor. It is not changed either.
type dressing struct {
	decor   *decor
	content unsafe.Pointer
}

var noDecor decor

// decoration returns the node's decor, for reading. It may be empty.
func (n *Node) decoration() *decor {
	if n.has(decorated) {
		return (*dressing)(n.data).decor
	}
	return &noDecor
}

func (n *Node) decorate(change func(*decor)) {
	both := &struct {
		dressing
		own decor
	}{own: *n.decoration()}
	change(&both.own)
	both.dressing = dressing{&both.own, n.content()}
	n.data, n.flags = unsafe.Pointer(&both.dressing), n.flags&^inPlace|decorated
}

// shareDressing gives n the decor and the content of a decorated node of its kind.
func (n *Node) shareDressing(other *Node) {
	n.data, n.size, n.flags = other.data, other.size, n.flags|decorated
}

func (n *Node) content() unsafe.Pointer {
	if n.has(decorated) {
		return (*dressing)(n.data).content
	}
	return n.data
}

func (n *Node) setContent(content unsafe.Pointer, size int) {
	if uint64(size) > math.MaxUint32 {
		panic("yamltree: a value is larger than 4 GiB")
	}
	if n.has(decorated) && content != n.content() {
		n.data = unsafe.Pointer(&dressing{n.decoration(), content})
	} else if !n.has(decorated) {
		n.data = content
	}
	n.size, n.flags = uint32(size), n.flags&^(unread|roomy)
}

func (n *Node) isCollection() bool { return n.kind == Mapping || n.kind == Sequence }

// text returns the spelling of a scalar, or of the one that an alias names.
func (n *Node) text() string {
	if n.isCollection() {
		return n.decoration().keyText
	}
	return unsafe.String((*byte)(n.content()), n.size)
}

// storeText makes the node a scalar, unless it is an alias.
func (n *Node) storeText(text string) {
	if n.kind != Scalar && n.kind != alias {
		n.kind, n.style, n.flags = Scalar, plain, n.flags&^inPlace
	}
	n.setContent(unsafe.Pointer(unsafe.StringData(text)), len(text))
}

// children returns a list's items, or a mapping's keys and values in turn, for reading.
func (n *Node) children() []*Node {
	switch {
	case !n.isCollection():
		return nil
	case n.has(unread):
		return (*span)(n.content()).open()
	}
	return unsafe.Slice((**Node)(n.content()), n.size)
}

// sharesChildren reports whether two collections have the very same children, without opening either.
func (n *Node) sharesChildren(other *Node) bool {
	return n.isCollection() && n.kind == other.kind && n.content() == other.content() && n.size == other.size
}

func newCollection(kind Kind, children []*Node) *Node {
	n := &Node{kind: kind}
	n.setChildren(children)
	return n
}

func (n *Node) setChildren(children []*Node) {
	if !n.isCollection() {
		panic("yamltree: " + n.kind.String() + " cannot hold other values")
	}
	n.setContent(unsafe.Pointer(unsafe.SliceData(children)), len(children))
	n.flags &^= inPlace
}

func (n *Node) setChild(i int, child *Node) {
	n.children()[i] = child
	n.flags &^= inPlace
}

// appendChildren takes constant time for each, on average.
func (n *Node) appendChildren(more ...*Node) {
	roomFor := func(count int) int { return 1 << bits.Len(uint(max(count, 1)-1)) }
	children, kept := n.children(), n.flags&inPlace
	if count := len(children) + len(more); n.has(roomy) && count <= roomFor(len(children)) {
		children = unsafe.Slice(unsafe.SliceData(children), count)[:len(children)]
	} else {
		children = append(make([]*Node, 0, roomFor(count)), children...)
	}
	n.setChildren(append(children, more...))
	n.flags |= roomy | kept
}

// takeValue gives n the kind and the content of a node that is not used again.
func (n *Node) takeValue(from *Node) {
	const ofContent = repeats | mayMerge | unread | roomy
	n.kind, n.style = from.kind, from.style
	n.setContent(from.content(), int(from.size))
	n.flags = n.flags&^(ofContent|inPlace) | from.flags&ofContent
}

// unopened returns the span of a collection that nothing has looked into, or nil.
func (n *Node) unopened() *span {
	if n.has(unread) {
		if s := (*span)(n.content()); s.children.Load() == nil {
			return s
		}
	}
	return nil
}

func (n *Node) setSpan(s *span) {
	n.setContent(unsafe.Pointer(s), 0)
	n.flags |= unread
}
