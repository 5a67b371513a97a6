package yamltree

import (
	"fmt"
	"math"
	"strings"
)

// parser reads one document. Its methods panic with an *Error, which
// [catch] recovers.
type parser struct {
	src       string
	pos       int
	line      int
	lineStart int
	depth     int

	// Comment lines and a blank line that were passed and await the next key or item.
	pending      string
	pendingBlank bool
	gap          uint8 // the spaces before the last comment

	// budget is nil for text that was read before, or that was written from a tree.
	budget *Budget
	decors int // that the budget has not been charged for
	// noRepeats is set for text that is known to have no key twice.
	noRepeats bool
	repeat    *Repeat
	// collectionKeyLine is that of the first key that is no scalar, or 0.
	collectionKeyLine int

	anchors map[string]anchored
	size    int // of the data so far, with aliases expanded

	arena
	made  int // nodes
	spans spanRule
	// skimming is set for a parser that only checks, and keeps no collection's children.
	skimming bool

	large    []*Node
	reusable *reusable
}

type anchored struct {
	node *Node
	size int
	// alias has the content that all its aliases share, once there is one.
	alias *Node
}

func (p *parser) failf(format string, args ...any) {
	// In a Secret, what a message would quote may be its value. Punctuation is not.
	for i, arg := range args {
		if quoted, _ := arg.(string); len(quoted) > len("- ") && (strings.Contains(p.src, "kind: Secret") || strings.Contains(p.src, `"Secret"`)) {
			args[i] = "[redacted]"
		}
	}
	message := fmt.Sprintf(format, args...)
	// Text pasted from a web page often has these, and they cannot be seen.
	nearby := p.src[lineStart(p.src, max(p.lineStart-1, 0)):lineEnd(p.src, min(p.pos, len(p.src)))]
	if strings.Contains(nearby, "\u00a0") {
		message += " (this line or the one above has a no-break space, U+00A0)"
	} else if strings.Contains(nearby, "{{") {
		message += ` (the "{{" suggests a template, which is not YAML until it is rendered)`
	}
	panic(&Error{Line: p.line, Message: message})
}

func isBlank(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == 0 }
func isBreak(c byte) bool { return c == '\n' || c == '\r' || c == 0 }

// at returns the byte at an offset from the position, or 0 past the end.
func (p *parser) at(offset int) byte {
	if i := p.pos + offset; i < len(p.src) {
		return p.src[i]
	}
	return 0
}

func (p *parser) atEnd() bool             { return p.pos >= len(p.src) }
func (p *parser) atIndicator(c byte) bool { return p.at(0) == c && isBlank(p.at(1)) }
func (p *parser) column() int             { return p.pos - p.lineStart }
func (p *parser) restOfLine() string      { return p.src[p.pos:lineEnd(p.src, p.pos)] }

// lineEnd returns the offset of the line break that follows an offset.
func lineEnd(text string, from int) int {
	i := strings.IndexByte(text[from:], '\n')
	if i < 0 {
		return len(text)
	}
	if i > 0 && text[from+i-1] == '\r' {
		i--
	}
	return from + i
}

func (p *parser) skipSpaces() {
	for p.pos < len(p.src) && (p.src[p.pos] == ' ' || p.src[p.pos] == '\t') {
		p.pos++
	}
}

// skipBreak passes the line break at the position.
func (p *parser) skipBreak() {
	if p.at(0) == '\r' {
		p.pos++
	}
	p.pos++
	p.line++
	p.lineStart = p.pos
}

// lineComment passes spaces, and returns the comment if one follows on this line.
func (p *parser) lineComment() string {
	p.skipSpaces()
	if p.at(0) != '#' {
		return ""
	}
	p.gap = uint8(min(p.pos-len(strings.TrimRight(p.src[:p.pos], " ")), math.MaxUint8))
	comment := p.restOfLine()
	p.pos += len(comment)
	return strings.TrimRight(comment, " \t")
}

// skipToToken passes white space and comments.
func (p *parser) skipToToken() {
	for {
		fresh := p.pos == p.lineStart
		comment := p.lineComment()
		if comment != "" {
			p.keepComment(comment)
		}
		if p.atEnd() || !isBreak(p.src[p.pos]) {
			return
		}
		if fresh && comment == "" {
			p.keepBlankLine()
		}
		p.skipBreak()
	}
}

// keepComment takes in a whole run of comment lines, so that a long run is not copied for each.
func (p *parser) keepComment(comment string) {
	var lines strings.Builder
	lines.WriteString(p.pending)
	for {
		lines.WriteString(comment)
		lines.WriteByte('\n')
		if p.atEnd() {
			break
		}
		mark := p.mark()
		p.skipBreak()
		if comment = p.lineComment(); comment == "" && (p.atEnd() || !isBreak(p.src[p.pos])) {
			p.rewind(mark)
			break
		}
	}
	p.pending = lines.String()
}

func (p *parser) keepBlankLine() {
	if p.pending == "" {
		p.pendingBlank = true
	}
}

type mark struct{ pos, line, lineStart int }

func (p *parser) mark() mark    { return mark{p.pos, p.line, p.lineStart} }
func (p *parser) rewind(m mark) { p.pos, p.line, p.lineStart = m.pos, m.line, m.lineStart }

// preamble is what stands above a key or list item.
type preamble struct {
	comments string
	blank    bool
}

func (p *parser) takePreamble() preamble {
	taken := preamble{p.pending, p.pendingBlank}
	if p.pending != "" {
		p.decors++
	}
	p.pending, p.pendingBlank = "", false
	return taken
}

func (above preamble) attachTo(n *Node) {
	n.mark(afterBlank, above.blank)
	if above.comments != "" {
		n.decorate(func(d *decor) { d.head = above.comments })
	}
}

func (p *parser) attachComment(n *Node, comment string) {
	switch {
	case comment == "":
	case n.Comment() == "":
		p.decors++
		n.decorate(func(d *decor) { d.comment, d.gap = comment, p.gap })
	default:
		p.pending += comment + "\n"
	}
}

// properties are the anchor and tag before a node.
type properties struct {
	anchor, tag string
	start, end  int
	sizeBefore  int
}

func (props properties) present() bool { return props.end > 0 }

func (p *parser) atProperty() bool { return p.at(0) == '&' || p.at(0) == '!' }

func (p *parser) properties(props properties) properties {
	for p.atProperty() {
		if !props.present() {
			props.start, props.sizeBefore = p.pos, p.size
		}
		switch {
		case p.at(0) == '&' && props.anchor == "":
			props.anchor = p.anchorName()
			delete(p.anchors, props.anchor) // so that a node cannot hold itself
		case p.at(0) == '!' && props.tag == "":
			props.tag = p.tag()
		default:
			p.failf("a value has two anchors or two tags")
		}
		props.end = p.pos
		p.skipSpaces()
	}
	return props
}

func (p *parser) anchorName() string {
	p.refuseToSkim()
	start := p.pos + 1
	for p.pos++; !isBlank(p.at(0)) && !isFlowIndicator(p.at(0)) && !p.atIndicator(':'); {
		p.pos++
	}
	if p.pos == start {
		p.failf("%q must be followed by a name; put the value in quotes", p.src[start-1])
	}
	return p.src[start:p.pos]
}

func (p *parser) tag() string {
	start := p.pos
	verbatim := p.at(1) == '<'
	for !isBlank(p.at(0)) && (verbatim || !isFlowIndicator(p.at(0))) {
		verbatim = verbatim && p.at(0) != '>'
		p.pos++
	}
	if name, ok := strings.CutPrefix(p.src[start:p.pos], "!<tag:yaml.org,2002:"); ok && strings.HasSuffix(name, ">") {
		return "!!" + strings.TrimSuffix(name, ">")
	}
	return p.src[start:p.pos]
}

func (p *parser) apply(props properties, n *Node) *Node {
	if props.present() { // which few nodes have, so this part is inlined
		p.applyPresent(props, n)
	}
	return n
}

func (p *parser) applyPresent(props properties, n *Node) {
	if n.kind == alias {
		p.failf("an alias cannot have an anchor or a tag")
	}
	p.decors += 2 // with its place among the anchors
	n.decorate(func(d *decor) { d.anchor, d.tag, d.propsStart = props.anchor, props.tag, int32(props.start) })
	if props.anchor != "" {
		if p.anchors == nil {
			p.anchors = map[string]anchored{}
		}
		p.anchors[props.anchor] = anchored{node: n, size: p.size - props.sizeBefore}
	}
}

func (p *parser) alias() *Node {
	n := p.newNode(alias)
	name := p.anchorName()
	target, ok := p.anchors[name]
	if !ok {
		p.failf("alias *%s has no anchor before it; if it is text, put it in quotes", name)
	}
	p.size += target.size
	p.chargeExpansion(target.size)
	n.end = int32(p.pos)
	if target.alias == nil {
		target.alias = &Node{kind: alias}
		target.alias.storeText(target.node.text())
		target.alias.decorate(func(d *decor) { d.target = target.node })
		p.anchors[name] = target
	}
	n.shareDressing(target.alias)
	p.decors++
	return n
}
