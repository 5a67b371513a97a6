package yamltree

import (
	"strconv"
	"strings"
)

// Encode writes a tree as one YAML document, with its comments and anchors.
func Encode(n *Node) []byte {
	e := encoder{layout: defaultLayout, anchors: newAnchorNames()}
	e.document(n)
	return e.out
}

// EncodeUnambiguous is [Encode] without the entries that a later one overrides. YAML
// libraries disagree on which of them counts.
func EncodeUnambiguous(n *Node) []byte {
	e := encoder{layout: defaultLayout, anchors: newAnchorNames(), onlyWinners: true}
	e.document(n)
	return e.out
}

// EncodeJSON writes a tree as indented JSON.
func EncodeJSON(n *Node) []byte {
	e := encoder{layout: defaultLayout}
	e.json = true
	e.flow(n, 0, true)
	return append(e.out, '\n')
}

func inlineText(n *Node) string {
	e := encoder{layout: defaultLayout, bare: true}
	e.flow(n, 0, false)
	return string(e.out)
}

// layout is how new text is written.
type layout struct {
	newline    string
	indent     int
	listIndent int
	json       bool
}

var defaultLayout = layout{newline: "\n", indent: 2}

type encoder struct {
	layout
	out []byte
	// anchors is nil where aliases are to be expanded.
	anchors *anchorNames
	// bare leaves out comments. noBlockScalars quotes multi-line text.
	bare, noBlockScalars bool
	// uniform ignores the indentation that nodes had in their source.
	uniform bool
	// openEnded is set after a scalar that would take in a blank line.
	openEnded        bool
	afterBlockScalar bool
	// onlyWinners leaves out overridden entries.
	onlyWinners bool
}

// anchorNames keeps names unique, which some readers demand.
type anchorNames struct {
	of   map[*Node]string
	uses map[string]int
}

func newAnchorNames() *anchorNames {
	return &anchorNames{of: map[*Node]string{}, uses: map[string]int{}}
}

func (a *anchorNames) define(n *Node) string {
	name := n.decoration().anchor
	for a.uses[name] > 0 {
		a.uses[n.decoration().anchor]++
		name = n.decoration().anchor + "-" + strconv.Itoa(a.uses[n.decoration().anchor])
	}
	a.of[n], a.uses[name] = name, 1
	return name
}

func (e *encoder) write(text string) { e.out = append(e.out, text...) }

func (e *encoder) breakLine(column int) {
	e.write(e.newline)
	for range column {
		e.out = append(e.out, ' ')
	}
}

func (e *encoder) comment(n *Node) {
	if comment := n.Comment(); comment != "" && !e.bare {
		e.write(strings.Repeat(" ", max(int(n.decoration().gap), 1)))
		e.write(comment)
	}
}

// head writes comment lines from the start of an entry, and ends at a new start.
func (e *encoder) head(comments string, column int) {
	for line := range strings.Lines(comments) {
		if line == "\n" {
			e.out = e.out[:len(e.out)-column]
		}
		e.write(strings.TrimSuffix(line, "\n"))
		e.breakLine(column)
	}
}

// aliasName returns the alias to write for n, or "" if it must be written out.
func (e *encoder) aliasName(n *Node) string {
	if n.kind != alias || e.anchors == nil || e.anchors.of[n.decoration().target] == "" {
		return ""
	}
	return "*" + e.anchors.of[n.decoration().target]
}

// properties returns a node's anchor and tag, each followed by a space.
func (e *encoder) properties(n *Node) string {
	if !n.has(decorated) || e.json {
		return ""
	}
	text := ""
	if n.decoration().anchor != "" && e.anchors != nil {
		text = "&" + e.anchors.define(n) + " "
	}
	if n.decoration().tag != "" {
		text += n.decoration().tag + " "
	}
	return text
}

func isBlockCollection(n *Node) bool {
	return n.style == plain && (n.has(unread) || len(n.children()) > 0)
}

func (e *encoder) document(n *Node) {
	if n.kind == Mapping && len(n.children()) > 0 && !e.json {
		if props := e.properties(n); props != "" {
			e.write(strings.TrimSpace(props) + e.newline)
		}
		e.entries(n, 0)
	} else if isBlockCollection(n) && n.decoration().tag == "" && !e.json {
		e.entries(n, 0)
	} else {
		e.flow(n, 0, e.json)
		e.comment(n)
	}
	e.write(e.newline)
}

// entries writes a block collection, starting at the current position.
func (e *encoder) entries(n *Node, column int) {
	if e.onlyWinners && n.kind == Mapping && n.isLayered() {
		winners := *n
		winners.setChildren(n.ownPairs())
		n = &winners
	}
	for i := 0; i < len(n.children()); i += n.stride() {
		first := n.children()[i]
		if i > 0 {
			if first.has(afterBlank) && !e.openEnded {
				e.write(e.newline)
			}
			e.breakLine(column)
		}
		e.head(first.decoration().head, column)
		e.entry(n, i, column)
	}
	if n.has(decorated) {
		e.foot(n, column)
	}
}

// stride is the number of children in one entry of a collection.
func (n *Node) stride() int {
	if n.kind == Mapping {
		return 2
	}
	return 1
}

// entry writes the entry of a block collection that starts with child i.
func (e *encoder) entry(parent *Node, i, column int) {
	if parent.kind == Sequence {
		e.write("-")
		e.value(parent.children()[i], column, Sequence, "")
		return
	}
	const longestImplicitKey = 1000
	if key := parent.children()[i]; len(key.text()) > longestImplicitKey/6 && len(inlineText(key)) > longestImplicitKey {
		e.write("? ")
		e.key(key, false)
		e.breakLine(column)
	} else {
		e.key(key, false)
	}
	e.write(":")
	e.value(parent.children()[i+1], column, Mapping, "")
}

func (e *encoder) key(key *Node, inFlow bool) {
	switch key = key.resolved(); {
	case e.json:
		e.doubleQuoted(key.text())
	case key.kind != Scalar:
		e.write(inlineText(key))
	case key.text() == "" && key.IsNull():
		e.write("!!null ")
	default:
		e.write(e.properties(key))
		e.scalar(key, inFlow)
	}
}

// value writes what follows the ":" or "-" of a block collection at the column.
// anchor is text to put before the node's own properties.
func (e *encoder) value(written *Node, column int, parent Kind, anchor string) {
	e.openEnded, e.afterBlockScalar = false, false
	if name := e.aliasName(written); name != "" {
		e.write(" " + name)
		e.comment(written)
		return
	}
	n := written.resolved()
	props := anchor + e.properties(n)
	if props != "" {
		e.write(" " + strings.TrimSpace(props))
	}
	switch {
	case isBlockCollection(n):
		e.comment(written)
		if parent == Sequence && props == "" && written.Comment() == "" {
			e.write(" ")
			e.entries(n, column+len("- "))
			return
		}
		column += e.childIndent(n, parent)
		e.breakLine(column)
		e.entries(n, column)
	case n.kind == Scalar && n.style == plain && n.text() == "":
		e.comment(written)
	case n.kind == Scalar && e.wantsBlockScalar(n):
		e.write(" ")
		e.blockScalar(n, written, column)
		e.afterBlockScalar = true
	default:
		e.write(" ")
		e.flowContent(n, column, false, false)
		e.comment(written)
	}
}

func (e *encoder) childIndent(n *Node, parent Kind) int {
	listInMap := n.kind == Sequence && parent == Mapping
	switch known := int(n.indent) - 1; {
	case !e.uniform && (known > 0 || known == 0 && listInMap):
		return known
	case listInMap:
		return e.listIndent
	default:
		return e.indent
	}
}

// flow writes a value inside a flow collection. lines is whether a block
// collection is to have a line for each entry.
func (e *encoder) flow(n *Node, column int, lines bool) {
	if name := e.aliasName(n); name != "" {
		e.write(name)
		return
	}
	e.write(e.properties(n.resolved()))
	e.flowContent(n.resolved(), column, lines, true)
}

func (e *encoder) flowContent(n *Node, column int, lines, inFlow bool) {
	if n.kind == Scalar {
		e.scalar(n, inFlow)
		return
	}
	brackets, children := "[]", n.children()
	if n.kind == Mapping {
		brackets = "{}"
		if e.json {
			children = n.pairs()
		} else if e.onlyWinners {
			children = n.ownPairs()
		}
	}
	lines = !e.bare && len(children) > 0 && (n.style == flowLines || lines && (e.uniform || n.style == plain) || n.holdsComments())
	e.write(brackets[:1])
	for i := 0; i < len(children); i += n.stride() {
		if lines {
			e.breakLine(column + e.indent)
			e.head(children[i].decoration().head, column+e.indent)
		} else if i > 0 {
			e.write(" ")
		}
		value := e.flowEntry(children[i:i+n.stride()], column+e.indent, lines)
		if i+n.stride() < len(children) {
			e.write(",")
		}
		e.comment(value)
	}
	if lines {
		e.breakLine(column)
	}
	e.write(brackets[1:])
}

// flowEntry writes an item, or a key and a value, and returns the value.
func (e *encoder) flowEntry(entry []*Node, column int, lines bool) *Node {
	if len(entry) == 2 {
		e.key(entry[0], true)
		e.write(": ")
	}
	value := entry[len(entry)-1]
	e.flow(value, column, lines && e.json)
	return value
}

func (n *Node) holdsComments() bool {
	for _, child := range n.children() {
		if d := child.decoration(); d.head != "" || d.comment != "" || child.holdsComments() {
			return true
		}
	}
	return false
}
