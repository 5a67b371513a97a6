package yamltree

import (
	"slices"
	"strings"
)

// splicer walks the tree that was read beside the edited one, in source order,
// and copies the source to its output except where the two differ.
type splicer struct {
	encoder
	src     string
	oldRoot *Node
	copied  int // the source up to here has been copied or cut
	edited  bool
	unsafe  bool
	// anchored gives the edited value at each anchor that survives.
	anchored map[*Node]*Node
	comments map[string]bool // those in src, once they are needed
}

// slot describes where a value stands.
type slot struct {
	parent Kind
	column int // of the parent's entries
	inFlow bool
	lines  bool // the flow collection has a line for each entry
}

// splice edits a source, whose tree is old, so that it should hold root.
func splice(source string, old, root *Node, noBlockScalars bool) (text string, ok bool) {
	if old == nil {
		return "", false
	}
	s := splicer{src: source, oldRoot: old}
	s.uniform, s.noBlockScalars = true, noBlockScalars
	s.value(old, root, slot{})
	if !s.edited {
		return source, !s.unsafe
	}
	if Equal(old, root) && slices.Equal(old.Comments(), root.Comments()) {
		return source, true // an odd use of anchors looked like an edit
	}
	s.cut(len(s.src), len(s.src))
	return string(s.out), !s.unsafe
}

// cut drops a range of the source. What is written next takes its place.
func (s *splicer) cut(from, to int) {
	if !s.edited {
		s.edited, s.layout = true, layoutOf(s.src, s.oldRoot)
		s.out = make([]byte, 0, len(s.src)+len(s.src)/8+64)
	}
	if from < s.copied {
		s.unsafe = true
		return
	}
	s.write(s.src[s.copied:from])
	s.copied = to
}

func (s *splicer) noteAnchor(old, now *Node) {
	if old.decoration().anchor == "" {
		return
	}
	if s.anchored == nil {
		s.anchored = map[*Node]*Node{}
	}
	s.anchored[old] = now
}

func (s *splicer) value(old, written *Node, at slot) {
	n := written.resolved()
	s.noteAnchor(old, n)
	switch {
	case old == written:
	case old.kind == alias && Equal(s.anchored[old.decoration().target], n),
		old.kind == Scalar && n.kind == Scalar && equalScalars(old, n),
		old.sharesChildren(n),
		old.kind == n.kind && old.kind != Scalar && len(old.children())+len(n.children()) == 0:
		s.lineComment(old, written)
	case old.kind == n.kind && old.kind != Scalar && s.collection(old, written, at):
	case s.replaceWords(old, written):
	default:
		s.replace(old, written, at)
	}
}

func isBlockScalar(n *Node) bool { return n.kind == Scalar && n.style >= literal }

// lineComment writes the comment of written after old, if it is a new one.
func (s *splicer) lineComment(old, written *Node) {
	comment := written.Comment()
	if comment == "" || comment == old.Comment() || isJSON(s.oldRoot) {
		return
	}
	at := int(old.end)
	switch {
	case isBlockScalar(old):
		at = len(s.src) - len(strings.TrimLeft(s.src[old.start:], "|>+-123456789"))
	case isBlockCollection(old):
		if old.indicator < 0 || lineEnd(s.src, int(old.indicator)) > int(old.start) {
			return // its first entry is on the line
		}
		at = int(old.indicator) + 1
		if line := s.src[at:lineEnd(s.src, at)]; old.Comment() == "" {
			at += len(strings.TrimRight(line, " \t"))
		} else {
			at += max(strings.Index(line, "#"), 0)
		}
	}
	end := lineEnd(s.src, at)
	switch rest := strings.TrimLeft(s.src[at:end], ", \t"); {
	case rest == "":
		s.cut(end, end)
		s.write(" " + comment)
	case rest[0] == '#':
		s.cut(end-len(rest), end)
		s.write(comment)
	default:
		s.unsafe = true
	}
}

// startOf returns the offset of a node's anchor or tag, or else of its content.
func startOf(n *Node) int {
	if n.has(decorated) && (n.decoration().anchor != "" || n.decoration().tag != "") {
		return int(n.decoration().propsStart)
	}
	return int(n.start)
}

// replace writes a value in place of another. The old anchor stays.
func (s *splicer) replace(old, written *Node, at slot) {
	n := written.resolved()
	anchor := ""
	if name := old.decoration().anchor; name != "" {
		anchor = "&" + name + " "
	}
	wasBlock := isBlockCollection(old) || isBlockScalar(old)
	isBlock := isBlockCollection(n) || n.kind == Scalar && (s.wantsBlockScalar(n) || n.isBare() && n.text() == "")
	switch {
	case at.parent == Missing || !at.inFlow && old.indicator < 0:
		s.unsafe = true
	case at.inFlow || !wasBlock && !isBlock:
		s.cut(startOf(old), int(old.end))
		if startOf(old) == int(old.end) { // there was no value
			if old.indicator < 0 {
				s.write(":")
			}
			s.write(" ")
		}
		s.write(anchor + s.properties(n))
		s.flowContent(n, at.column, at.lines && s.json, at.inFlow)
		s.lineComment(old, written)
	default:
		s.cut(int(old.indicator)+1, lineEnd(s.src, int(old.end)))
		s.encoder.value(withCommentOf(old, written), at.column, at.parent, anchor)
	}
}
