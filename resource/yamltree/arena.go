package yamltree

import (
	"slices"
	"sync"
)

// maxBlock is the most nodes that are allocated at once.
const maxBlock = 1024

// arena is the memory that a parser works in. What one document leaves of it serves the next.
type arena struct {
	nodes  []Node  // allocated but not yet used
	slots  []*Node // likewise
	stack  []*Node // the children of the collections being read, innermost last
	buffer []byte
}

// scratch is room for a tree or a text that is needed only briefly. Parsing a document
// again into it costs less than keeping a copy of the tree as it was read.
type scratch struct {
	nodes        [2048]Node
	slots, stack [2048]*Node
	buffer, out  [8 << 10]byte
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) arena() arena { return arena{s.nodes[:], s.slots[:], s.stack[:0], s.buffer[:0]} }

func (p *parser) newNode(kind Kind) *Node {
	if len(p.nodes) == 0 {
		size := p.blockSize()
		p.chargeNodes(size)
		p.nodes = make([]Node, size)
	}
	n := &p.nodes[0]
	p.nodes = p.nodes[1:]
	*n = Node{kind: kind, line: int32(p.line), indicator: -1, start: int32(p.pos), end: int32(p.pos)}
	p.size += nodeSize
	p.made++
	return n
}

// blockSize goes by the text that is left or, among many documents, by how much they have needed.
func (p *parser) blockSize() int {
	size := (len(p.src)-p.pos)/10 + 3
	if p.budget != nil {
		size = max(size, int(p.budget.nodes.Load()/8))
	}
	return min(size, maxBlock-1) // with Go's header, a block then fills a size class
}

// opening is the state of the arena when a collection began.
type opening struct {
	stacked int
	nodes   []Node
	slots   []*Node
}

// open starts a collection, and returns what [parser.close] needs to finish it.
func (p *parser) open() opening {
	p.depth++
	if p.depth > MaxDepth {
		panic(pastLimit(p.line, "nested more than %d levels deep", MaxDepth))
	}
	return opening{len(p.stack), p.nodes, p.slots}
}

// endEntry is called after each entry of a collection. A skimmer keeps
// only the first, unless it must find a repeated key.
func (p *parser) endEntry(n *Node, opened opening) {
	if p.skimming && (n.kind == Sequence || p.noRepeats) {
		p.stack = p.stack[:opened.stacked+n.stride()]
	} else if len(p.stack) > maxBlock && cap(p.stack)-len(p.stack) < n.stride() {
		p.stack = slices.Grow(p.stack, len(p.stack)) // append adds only a quarter, and so copies more
	}
}

func (p *parser) close(n *Node, opened opening) {
	p.depth--
	read := p.stack[opened.stacked:]
	p.stack = p.stack[:opened.stacked]
	if len(read) > max(maxBlock, len(p.stack)) { // it is cheaper to copy the rest of the stack
		n.setChildren(read)
		p.stack = slices.Clone(p.stack)
	} else {
		if len(p.slots) < len(read) {
			p.slots = make([]*Node, max(len(read), p.blockSize()))
		}
		n.setChildren(p.slots[:copy(p.slots, read)])
		p.slots = p.slots[len(read):]
	}
	for i, child := range read {
		child.mark(inPlace, true)
		if n.kind == Mapping && i%2 == 0 && child.text() == "<<" {
			n.mark(mayMerge, true)
		}
	}
	if n.kind == Mapping && !p.noRepeats {
		p.noteRepeats(n)
	}
	if n.has(repeats | mayMerge) {
		p.refuseToSkim()
	}
	p.noteIfLarge(n)
	if p.skimming {
		p.nodes, p.slots = opened.nodes, opened.slots
	}
}
