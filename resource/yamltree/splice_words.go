package yamltree

import "strings"

// replaceWords edits a string that is folded over several lines, and in which only words have
// changed, so that its lines stay as they are. It reports false for any other value.
func (s *splicer) replaceWords(old, written *Node) bool {
	n := written.resolved()
	if !old.IsQuoted() || old.style == literal || n.style != old.style || n.Type() != StringType || written.Comment() != old.Comment() {
		return false
	}
	start := int(old.start)
	if !strings.Contains(s.src[start:old.end], "\n") {
		return false
	} else if old.style == folded {
		start = lineEnd(s.src, start)
	}
	source, was, now := s.src[start:old.end], old.Text(), n.Text()
	inSource, before, after := wordsOf(source, old.style == doubleQuoted), wordsOf(was, false), wordsOf(now, false)
	if len(inSource) != len(before) || len(before) != len(after) {
		return false
	}
	var edited strings.Builder
	end := 0
	for i, word := range before {
		if word.in(was) != inSource[i].in(source) {
			return false
		}
		edited.WriteString(was[end:word.start] + after[i].in(now))
		end = word.end
	}
	if edited.String()+was[end:] != now {
		return false // something between the words has changed
	}
	for i, word := range inSource {
		if text := after[i].in(now); text != word.in(source) {
			s.cut(start+word.start, start+word.end)
			s.write(text)
		}
	}
	return true
}

// word is where a text has a run of characters that mean themselves in every style.
type word struct{ start, end int }

func (w word) in(text string) string { return text[w.start:w.end] }

// wordsOf passes over the letter of an escape such as \n, if the text has those.
func wordsOf(text string, escapes bool) (words []word) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && escapes:
			i++
		case !isDigit(c) && (c|' ' < 'a' || c|' ' > 'z') && !strings.ContainsRune("._/:@-", rune(c)):
		case len(words) > 0 && words[len(words)-1].end == i:
			words[len(words)-1].end++
		default:
			words = append(words, word{i, i + 1})
		}
	}
	return words
}
