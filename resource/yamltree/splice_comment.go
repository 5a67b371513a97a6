package yamltree

import "strings"

// headStart returns where an entry begins, with the comments that stand directly
// above it in its column. Those at the top of a document are about all of it.
func (s *splicer) headStart(r *revision, i int) int {
	start, floor := r.start(i), int(r.old.indicator)
	if i > 0 {
		floor = r.end(i - 1)
	}
	indent := s.src[lineStart(s.src, start):start]
	if floor < 0 || strings.TrimSpace(indent) != "" {
		return start
	}
	for {
		above := lineStart(s.src, start-len(indent)-1)
		if above <= floor || !strings.HasPrefix(s.src[above:], indent+"#") {
			return start
		}
		start = above + len(indent)
	}
}

func (s *splicer) addHeadLines(lines map[string]bool, r *revision, i int) {
	for line := range strings.Lines(s.src[s.headStart(r, i):r.start(i)]) {
		lines[strings.TrimSpace(line)] = true
	}
}

// freedComments returns the comment lines that go with removed entries, and so
// may follow an entry that has moved.
func (s *splicer) freedComments(r *revision) map[string]bool {
	if !r.removed || r.added == nil {
		return nil
	}
	freed := map[string]bool{}
	for i, j := range r.kept {
		if j < 0 {
			s.addHeadLines(freed, r, i)
		}
	}
	return freed
}

// unwritten returns the comment lines above an entry that would otherwise not be in the output.
func (s *splicer) unwritten(entry *Node, freed map[string]bool) string {
	var lines strings.Builder
	for line := range strings.Lines(entry.decoration().head) {
		if comment := strings.TrimSpace(line); comment != "" && (freed[comment] || !s.hasComment(comment)) {
			lines.WriteString(line)
		}
	}
	return lines.String()
}

func (s *splicer) hasComment(comment string) bool {
	if s.comments == nil {
		s.comments = map[string]bool{}
		for line := range strings.Lines(s.src) {
			for i := range len(line) {
				if line[i] == '#' && (i == 0 || isBlank(line[i-1]) || line[:i] == byteOrderMark) {
					s.comments[strings.TrimSpace(line[i:])] = true
				}
			}
		}
	}
	return s.comments[comment]
}

// headComment replaces the comments above an entry if a new one was put there.
func (s *splicer) headComment(r *revision, i, column int) {
	now := entryOf(&r.now, r.kept[i])[0]
	old := r.oldEntry(i)
	if now.decoration().head == old[0].decoration().head {
		return
	}
	freed := map[string]bool{}
	if ending := entryOf(&r.now, r.kept[i])[len(old)-1].Comment(); ending != "" && ending != old[len(old)-1].Comment() {
		freed[old[len(old)-1].Comment()] = true // it may have moved up to make room
	}
	if s.unwritten(now, freed) == "" {
		return
	}
	s.addHeadLines(freed, r, i)
	s.cut(max(s.headStart(r, i), s.copied), r.start(i))
	s.head(s.unwritten(now, freed), column)
}
