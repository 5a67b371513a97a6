package yamltree

import "strings"

// WithComments returns a mapping that shares the entries of the document's value, and is
// written as an item of a list with the comments that end the document. before and
// after are the text of documents that have only comments, to go above and below it.
func (d *Document) WithComments(root *Node, before, after string) *Node {
	foot := ""
	if d.foot != "" && d.Root != nil {
		foot = commentLines(d.text[nextLine(d.text, int(d.Root.end)):], columnOf(d.text, int(d.Root.start)))
	}
	if lines := commentLines(after, 0); lines != "" {
		foot += "\n" + lines
	}
	head := commentLines(before, 0)
	if head+foot == "" {
		return root
	}
	item := root.Shallow()
	item.decorate(func(d *decor) {
		d.foot += foot
		if head != "" {
			d.head = strings.TrimLeft(head, "\n") + "\n" + d.head
		}
	})
	return item
}

func nextLine(text string, from int) int {
	if i := strings.IndexByte(text[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(text)
}

// commentLines returns the comments of a text that has no values, with the blank
// lines above them, and indented by as much as they are beyond a column.
func commentLines(text string, column int) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
		if isMarker(line, "---") || isMarker(line, "...") {
			if line = strings.TrimSpace(line[len("---"):]); line == "" {
				continue
			}
		}
		switch comment := strings.TrimSpace(line); {
		case comment == "":
			lines.WriteByte('\n')
		case comment[0] == '#':
			lines.WriteString(strings.Repeat(" ", max(strings.IndexByte(line, '#')-column, 0)) + comment + "\n")
		}
	}
	if trimmed := strings.TrimRight(lines.String(), "\n"); trimmed != "" {
		return trimmed + "\n"
	}
	return ""
}

// AttachFeet gives each mapping in a list of the document the comments that follow it and
// are indented as its keys are. Parsing has left those above whatever comes next.
func (d *Document) AttachFeet(list *Node) {
	if list.Kind() != Sequence || !isBlockCollection(list) {
		return
	}
	for i, item := range list.children() {
		if item.kind != Mapping || !isBlockCollection(item) {
			continue
		}
		column, from := columnOf(d.text, int(item.start)), nextLine(d.text, int(item.end))
		read, end := from, from
		for line := range strings.Lines(d.text[from:]) {
			comment := strings.TrimSpace(line)
			if comment != "" && (comment[0] != '#' || strings.IndexByte(line, '#') < column) {
				break
			}
			read += len(line)
			if comment != "" {
				end = read
			}
		}
		if end == from {
			continue
		}
		foot := commentLines(d.text[from:end], column)
		item.decorate(func(d *decor) { d.foot = foot })
		if i+1 < len(list.children()) {
			list.children()[i+1].decorate(func(d *decor) { d.head = withoutLines(d.head, strings.Count(strings.TrimLeft(foot, "\n"), "\n")) })
		}
	}
}

func withoutLines(text string, count int) string {
	for range count {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimLeft(text, "\n")
}

// foot writes the comments that end a mapping whose keys are at the column.
func (e *encoder) foot(n *Node, column int) {
	for line := range strings.Lines(n.decoration().foot) {
		line = strings.TrimSuffix(line, "\n")
		if e.afterBlockScalar { // which would take in an indented line, and may a blank one
			if line = strings.TrimSpace(line); line == "" && e.openEnded {
				continue
			}
		}
		if line == "" {
			e.write(e.newline)
			continue
		}
		e.breakLine(column)
		e.write(line)
		e.openEnded, e.afterBlockScalar = false, false
	}
}
