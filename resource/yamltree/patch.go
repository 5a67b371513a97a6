package yamltree

import (
	"strings"
	"unicode/utf8"
)

// patcher writes the two edits that make up most of a render: a new value for a scalar on one
// line, and new last entries for a block mapping. The tree's flags say where they are, so the
// source is not parsed again. Nor is the result, since neither edit can change how the text
// around it reads. TestPatchesAreSplices and FuzzRender hold it to the text of a checked splice.
type patcher struct {
	encoder
	src    string
	root   *Node
	copied int // the source up to here has been copied or cut
	// afterBlockScalar is set while the last value that was passed may be one, which would take in what follows.
	afterBlockScalar bool
	// room is nil for a patcher that only checks whether it could write every edit.
	room *scratch
}

// canPatch reports whether the edits to the document's own tree are all of those two kinds.
func (d *Document) canPatch() bool {
	p := patcher{src: d.text}
	return !d.lengthened && d.Root.isCollection() && p.value(d.Root, false)
}

// patch appends the edited text of a document that passes [Document.canPatch].
func (d *Document) patch(out []byte) []byte {
	p := patcher{src: d.text, root: d.Root, room: scratchPool.Get().(*scratch)}
	defer scratchPool.Put(p.room)
	p.out, p.uniform = out, true
	if !p.value(d.Root, false) {
		panic("yamltree: a tree was edited after its draft was made")
	}
	return append(p.out, p.src[p.copied:]...)
}

func (p *patcher) cut(from, to int) {
	if p.copied == 0 {
		p.layout = mappingLayoutOf(p.src, p.root)
	}
	p.write(p.src[p.copied:from])
	p.copied = to
}

// value allows no edit where fixed is set: in flow style, in a key, and among entries that override each other.
func (p *patcher) value(n *Node, fixed bool) bool {
	switch {
	case !n.has(inPlace):
		return false
	case n.kind == alias: // An edit at its anchor shows through it, in the text as in the tree.
		p.afterBlockScalar = false
		return true
	case n.kind == Scalar:
		p.afterBlockScalar = isBlockScalar(n)
		return !n.has(rewritten) || !fixed && p.scalar(n)
	case n.unopened() != nil:
		p.afterBlockScalar = true
		return true
	}
	children := n.children()
	fixed = fixed || !isBlockCollection(n) || n.has(repeats|mayMerge)
	p.afterBlockScalar = false
	for i, child := range children {
		isKey := n.kind == Mapping && i%2 == 0
		if isKey && child.end == 0 { // it is not of the source
			return !fixed && i > 0 && !p.afterBlockScalar && p.append(n, i)
		}
		if isKey && (child.indicator >= 0 || child.kind == alias) || !p.value(child, fixed || isKey) {
			return false
		}
	}
	return true
}

// scalar writes a new value over one that stands on one line.
func (p *patcher) scalar(n *Node) bool {
	start, end := int(n.start), int(n.end)
	if start == end || !isOneLine(n) || n.decoration().tag+n.decoration().anchor != "" ||
		strings.ContainsAny(p.src[start:start+1], "|>") || strings.Contains(p.src[start:end], "\n") || end < len(p.src) && !isBlank(p.src[end]) {
		return false
	} else if p.room == nil {
		return true
	}
	reader := parser{src: p.src[:end], pos: start, arena: p.room.arena()}
	if !equalScalars(reader.flowContent(false), n) {
		p.cut(start, end)
		p.encoder.scalar(n, false)
	}
	return true
}

// append writes the entries of a mapping from child first on.
func (p *patcher) append(n *Node, first int) bool {
	children := n.children()
	if p.room == nil {
		return areSimple(children[first:])
	}
	end, column := lineEnd(p.src, int(n.end)), columnOf(p.src, int(n.start))
	p.cut(end, end)
	for i := first; i < len(children); i += 2 {
		p.breakLine(column)
		p.entry(n, i, column)
	}
	return true
}

// areSimple reports whether nodes are scalars of one line or new mappings of such, with no comments.
func areSimple(nodes []*Node) bool {
	for _, n := range nodes {
		isNewMapping := n.kind == Mapping && n.line == 0 && n.indent == 0 && n.style == plain && !n.has(repeats|mayMerge)
		if n.has(decorated|afterBlank) || !isOneLine(n) && (!isNewMapping || !areSimple(n.children())) {
			return false
		}
	}
	return true
}

func isOneLine(n *Node) bool {
	text := n.text()
	return n.kind == Scalar && n.style < literal && (text != "" || n.style != plain) && !strings.Contains(text, "\n") && utf8.ValidString(text)
}
