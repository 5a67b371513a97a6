package yamltree

import (
	"slices"
	"strings"
)

// A checked splice parses its document twice more. So that this does not triple the memory of a
// large one, a large collection that no edit has touched is only skimmed where its very text comes
// up again, and its children are shared. TestReuseChangesNoSplice and FuzzRender hold that to a full parse.
const (
	minReused = 32 << 10
	// prefixSize is how much of a collection's text it is looked up by.
	prefixSize = 64
)

// reusable are the untouched collections of a document.
type reusable struct {
	src     string
	byStart map[int]*Node
	// byPrefix has only the last of those that start alike.
	byPrefix map[string]*Node
	// moved is set for an edited text, in which they may stand anywhere.
	moved bool
}

func (p *parser) noteIfLarge(n *Node) {
	if p.budget != nil && n.end-n.start >= minReused {
		p.large = append(p.large, n)
	}
}

// reusable returns nil if there are none.
func (d *Document) reusable() *reusable {
	if len(d.large) == 0 {
		return nil
	}
	r := &reusable{src: d.text, byStart: map[int]*Node{}, byPrefix: map[string]*Node{}}
	judged := map[*Node]bool{}
	for _, n := range d.large { // inner ones first
		if judged[n] = isAsRead(n, judged); judged[n] && n != d.Root {
			r.byStart[int(n.start)], r.byPrefix[prefixOf(d.text[n.start:])] = n, n
		}
	}
	return r
}

func prefixOf(text string) string { return text[:min(len(text), prefixSize)] }

// isAsRead also reports false for a tree whose meaning depends on text outside it.
func isAsRead(n *Node, judged map[*Node]bool) bool {
	if !n.has(inPlace) || n.has(rewritten|repeats|mayMerge) || n.kind == alias {
		return false
	}
	if !n.isCollection() || n.unopened() != nil {
		return true
	}
	if asRead, ok := judged[n]; ok {
		return asRead
	}
	return !slices.ContainsFunc(n.children(), func(child *Node) bool { return child.decoration().anchor != "" || !isAsRead(child, judged) })
}

// inEdited returns r for a text that has been edited.
func (r *reusable) inEdited() *reusable {
	if r == nil {
		return nil
	}
	edited := *r
	edited.moved = true
	return &edited
}

// at returns the collection whose text stands at an offset of another text, or nil.
func (r *reusable) at(text string, offset int) *Node {
	n := r.byStart[offset]
	if r.moved {
		n = r.byPrefix[prefixOf(text[offset:])]
	}
	if n == nil || !strings.HasPrefix(text[offset:], r.src[n.start:n.end]) {
		return nil
	}
	// A block's meaning also depends on its column, and on the blank lines that a last block scalar may keep.
	end := offset + int(n.end-n.start)
	if isFlowIndicator(text[offset]) || columnOf(text, offset) == columnOf(r.src, int(n.start)) && blankLines(text[end:]) == blankLines(r.src[n.end:]) {
		return n
	}
	return nil
}

// blankLines returns the white space that starts a text, without the indentation of what follows.
func blankLines(text string) string {
	rest := strings.TrimLeft(text, " \t\r\n")
	if rest == "" {
		return text
	}
	return text[:strings.LastIndexByte(text[:len(text)-len(rest)], '\n')+1]
}

// reuse returns nil, having read nothing, unless a reusable collection stands at the position.
func (p *parser) reuse(read func(skimmer *parser) *Node) *Node {
	known := p.reusable.at(p.src, p.pos)
	if known == nil || p.depth == 0 {
		return nil
	}
	room := scratchPool.Get().(*scratch)
	defer scratchPool.Put(room)
	skimmer := parser{src: p.src, depth: p.depth, skimming: true, noRepeats: true, arena: room.arena()}
	skimmer.pending, skimmer.pendingBlank = p.pending, p.pendingBlank
	skimmer.rewind(p.mark())
	var n *Node
	if catch(func() { n = read(&skimmer) }) != nil || n.kind != known.kind || int(n.start) != p.pos || n.end-n.start != known.end-known.start {
		p.reusable = nil // or each collection inside would be tried in turn
		return nil
	}
	own := p.newNode(n.kind)
	own.takeValue(known)
	own.style, own.indent, own.end = n.style, n.indent, n.end
	p.rewind(skimmer.mark())
	p.pending, p.pendingBlank = skimmer.pending, skimmer.pendingBlank
	return own
}
