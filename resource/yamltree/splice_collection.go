package yamltree

import (
	"slices"
	"strings"
)

// revision says how the entries of a collection changed. Entries are counted,
// not children: entry i of a mapping is children 2i and 2i+1.
type revision struct {
	old *Node
	now Node // has the edited entries, with merge keys settled
	// kept gives the edited entry for each old one, or -1.
	kept []int
	// added lists the new entries that follow each old one; those at -1 come first.
	added   map[int][]int
	first   int // the first old entry that is kept
	removed bool
}

func (r *revision) oldEntry(i int) []*Node { return entryOf(r.old, i) }

func entryOf(n *Node, i int) []*Node { return n.children()[i*n.stride() : (i+1)*n.stride()] }

func (r *revision) start(i int) int {
	first := r.oldEntry(i)[0]
	if first.indicator >= 0 {
		return int(first.indicator)
	}
	return startOf(first)
}

func (r *revision) end(i int) int { return int(r.old.children()[(i+1)*r.old.stride()-1].end) }

func (s *splicer) revise(old, n *Node) revision {
	r, entries := revision{old: old, now: Node{kind: n.kind}}, n.children()
	var m matching
	switch {
	case n.kind == Mapping && old.isLayered():
		entries, m = s.settleLayers(old, n)
	case n.kind == Mapping:
		entries = n.pairs()
		m = matchKeys(old.children(), entries)
		m.matchRenamed(old.children(), entries)
	default:
		m = matchEditedItems(old.children(), n.children())
		if !slices.IsSorted(m) {
			m.keepInOrder()
		}
	}
	r.now.setChildren(entries)
	if count := len(old.children()) / old.stride(); len(m) == count && (count == 0 || m[0] == 0) && slices.IsSorted(m) {
		r.kept, r.first = m, min(count, 1)-1 // every entry is where it was
		return r
	}
	r.kept = newMatching(len(old.children()) / old.stride())
	previous := -1
	for j, i := range m {
		if i >= 0 {
			r.kept[i], previous = j, i
			continue
		}
		if r.added == nil {
			r.added = map[int][]int{}
		}
		r.added[previous] = append(r.added[previous], j)
	}
	r.first = slices.IndexFunc(r.kept, func(j int) bool { return j >= 0 })
	r.removed = slices.Contains(r.kept, -1)
	return r
}

// collection edits a collection entry by entry, and reports false if it must be replaced whole.
func (s *splicer) collection(old, written *Node, at slot) bool {
	r := s.revise(old, written.resolved())
	if r.first < 0 {
		return false
	}
	if isBlockCollection(old) {
		s.lineComment(old, written)
		s.blockEntries(&r)
		return true
	}
	if now := written.resolved(); isBlockCollection(now) && !at.inFlow && at.parent != Missing && now.holdsComments() && !old.holdsComments() && !isJSON(s.oldRoot) {
		return false // only a block has room for them
	}
	hasBrackets := r.start(0) > int(old.start)
	if (r.removed || r.added != nil) && (!hasBrackets || old.holdsComments()) {
		return false
	}
	s.flowEntries(&r, at)
	s.lineComment(old, written)
	return true
}

func (s *splicer) keptEntry(r *revision, i int, at slot) {
	old, now := r.oldEntry(i), entryOf(&r.now, r.kept[i])
	if len(old) == 2 {
		s.noteAnchor(old[0], old[0])
		if old[0].text() != now[0].text() {
			s.cut(startOf(old[0]), int(old[0].end))
			s.key(now[0], at.inFlow)
		}
	}
	s.value(old[len(old)-1], now[len(now)-1], at)
}

func (s *splicer) flowEntries(r *revision, outer slot) {
	at := slot{parent: r.old.kind, column: outer.column, inFlow: true, lines: r.old.style == flowLines}
	if at.lines {
		at.column = columnOf(s.src, r.start(0))
	}
	separate := func() {
		s.write(",")
		if at.lines {
			s.breakLine(at.column)
		} else {
			s.write(" ")
		}
	}
	if r.first > 0 || r.added[-1] != nil {
		s.cut(r.start(0), r.start(r.first))
	}
	for _, j := range r.added[-1] {
		s.flowEntry(entryOf(&r.now, j), at.column, at.lines)
		separate()
	}
	for i := r.first; i < len(r.kept); i++ {
		if r.kept[i] < 0 {
			s.cut(r.end(i-1), r.end(i))
			continue
		}
		s.keptEntry(r, i, at)
		for _, j := range r.added[i] {
			s.cut(r.end(i), r.end(i))
			separate()
			s.flowEntry(entryOf(&r.now, j), at.column, at.lines)
		}
	}
}

func (s *splicer) blockEntries(r *revision) {
	at := slot{parent: r.old.kind, column: columnOf(s.src, int(r.old.start))}
	freed := s.freedComments(r)
	add := func(j int) {
		s.head(s.unwritten(entryOf(&r.now, j)[0], freed), at.column)
		s.entry(&r.now, j*r.now.stride(), at.column)
	}
	s.cutLeading(r)
	for _, j := range r.added[-1] {
		front := max(s.headStart(r, r.first), s.copied)
		s.cut(front, front)
		add(j)
		s.breakLine(at.column)
	}
	for i := r.first; i < len(r.kept); i++ {
		if r.kept[i] < 0 {
			s.cut(breakBefore(s.src, s.headStart(r, i)), lineEnd(s.src, r.end(i)))
			continue
		}
		s.headComment(r, i, at.column)
		s.keptEntry(r, i, at)
		for _, j := range r.added[i] {
			end := lineEnd(s.src, r.end(i))
			s.cut(end, end)
			s.breakLine(at.column)
			add(j)
		}
	}
}

// cutLeading removes the entries before the first that is kept.
func (s *splicer) cutLeading(r *revision) {
	if r.first == 0 {
		return
	}
	start := r.start(0)
	if strings.TrimSpace(s.src[lineStart(s.src, start):start]) != "" {
		// The line has a "- " that the next entry must move up to.
		rest := s.src[lineEnd(s.src, r.end(r.first-1)):]
		s.cut(start, len(s.src)-len(strings.TrimLeft(rest, " \t\r\n")))
		return
	}
	for i := range r.first {
		end := r.end(i)
		s.cut(lineStart(s.src, s.headStart(r, i)), end+strings.IndexByte(s.src[end:], '\n')+1)
	}
}

// breakBefore returns the offset of the line break before the line of an offset.
func breakBefore(text string, offset int) int {
	return len(strings.TrimSuffix(text[:lineStart(text, offset)-1], "\r"))
}
