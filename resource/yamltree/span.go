package yamltree

import (
	"strings"
	"sync/atomic"
)

// Most bytes of a real package are the schemas of CRDs, which few functions look at. So a large
// collection that lies as deep as those do is only checked when it is read, and kept as text.
const (
	spanDepth = 6 // of openAPIV3Schema
	minSpan   = 2 << 10
)

// spanRule says which collections are kept as text. The zero value keeps none.
type spanRule struct{ depth, size int }

// span is a block collection that is parsed when something looks inside.
type span struct {
	origin
	children atomic.Pointer[[]*Node]
}

// origin is what a parser needs to read a collection again.
type origin struct {
	src   string // the document, as far as the parser went
	from  mark
	place blockPlace
}

// open may be called by several readers at once, which all get the same nodes.
func (s *span) open() []*Node {
	if s.children.Load() == nil {
		p := parser{src: s.src, noRepeats: true}
		p.rewind(s.from)
		children := p.blockContent(s.place, properties{}).children()
		s.children.CompareAndSwap(nil, &children)
	}
	return *s.children.Load()
}

// MayContain reports false only if the source of the node, comments included, lacks a text.
// A search can then pass over a large collection without having it parsed.
func (n *Node) MayContain(text string) bool {
	s := n.unopened()
	return s == nil || strings.Contains(s.src[s.from.pos:], text)
}

// skim checks the block collection at the position, and returns it as a span. It returns nil,
// having read nothing, for a value that is small, is faulty, or has anything that its document must know of.
func (p *parser) skim(place blockPlace) *Node {
	if p.depth+1 != p.spans.depth || p.pending != "" || p.pendingBlank || !p.blockGoesOn(p.spans.size) {
		return nil
	}
	room := scratchPool.Get().(*scratch)
	defer scratchPool.Put(room)
	skimmer := parser{src: p.src, depth: p.depth, skimming: true, arena: room.arena()}
	skimmer.rewind(p.mark())
	var read *Node
	if catch(func() { read = skimmer.blockContent(place, properties{}) }) != nil || !isBlockCollection(read) || read.has(decorated) {
		return nil
	}
	p.decors += skimmer.decors
	p.chargeNodes(skimmer.made)
	n := p.newNode(read.kind)
	n.indent, n.line, n.start, n.end = read.indent, read.line, read.start, read.end
	// A block scalar reads the line after its last, to see that it has ended.
	n.setSpan(&span{origin: origin{p.src[:nextLine(p.src, skimmer.pos)], p.mark(), place}})
	p.noteIfLarge(n)
	p.rewind(skimmer.mark())
	p.pending, p.pendingBlank, p.size = skimmer.pending, skimmer.pendingBlank, p.size+skimmer.size
	return n
}

// blockGoesOn reports whether the lines from the position are indented at least as far, for this many bytes.
func (p *parser) blockGoesOn(size int) bool {
	if len(p.src)-p.pos < size {
		return false
	}
	for at := nextLine(p.src, p.pos); at < p.pos+size; at = nextLine(p.src, at) {
		if strings.TrimSpace(p.src[at:min(at+p.column(), nextLine(p.src, at))]) != "" {
			return false
		}
	}
	return true
}

// refuseToSkim is called for an anchor, an alias, or a key that is repeated or no simple scalar.
func (p *parser) refuseToSkim() {
	if p.skimming {
		panic(&Error{})
	}
}
