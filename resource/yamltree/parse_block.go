package yamltree

import (
	"cmp"
	"strings"
)

func (d *Document) parse(budget *Budget, spans spanRule) error {
	if line := jsonCommentLine(d.text); line > 0 {
		return &Error{Line: d.line + line - 1, Message: "JSON has no comments, and Kubernetes refuses this one; remove it"}
	}
	p := parser{budget: budget, spans: spans, arena: budget.borrowArena()}
	defer func() { budget.returnArena(p.arena) }()
	return d.parseWith(&p)
}

// parseWith takes a parser for the memory that it brings.
func (d *Document) parseWith(p *parser) error {
	if len(d.text) > maxDocumentSize {
		return pastLimit(d.line, "the document is larger than %d bytes", maxDocumentSize)
	}
	p.src, p.line = d.text, d.line
	if err := catch(func() { d.Root = p.document() }); err != nil {
		return err
	}
	d.foot, d.large, d.repeat, d.collectionKeyLine = p.pending, p.large, p.repeat, p.collectionKeyLine
	return nil
}

// catch returns the error with which a parser gives up.
func catch(parse func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			err = fault
		default:
			panic(fault)
		}
	}()
	parse()
	return nil
}

func (p *parser) document() *Node {
	if last := strings.LastIndexByte(strings.TrimSuffix(p.src, "\n"), '\n') + 1; isMarker(p.src[last:], "...") {
		if rest := strings.TrimSpace(p.src[last+len("..."):]); rest != "" && rest[0] != '#' {
			p.line += strings.Count(p.src[:last], "\n")
			p.failf(`nothing may follow "..." on its line`)
		}
		p.src = p.src[:last]
	}
	if strings.HasPrefix(p.src, byteOrderMark) {
		p.pos, p.lineStart = len(byteOrderMark), len(byteOrderMark)
	}
	marked := isMarker(p.src[p.pos:], "---")
	if marked {
		p.pos += len("---")
	}
	markerLine := p.line
	for p.skipToToken(); !marked && p.at(0) == '%' && p.column() == 0; p.skipToToken() {
		p.pos += len(p.restOfLine()) // a directive
	}
	if p.atEnd() {
		return nil
	}
	p.pendingBlank = false
	root := p.blockContent(blockPlace{indent: -1, sameLine: marked && p.line == markerLine}, properties{})
	p.skipToToken()
	if !p.atEnd() {
		p.failf("unexpected %.20q: check the indentation, or start a new document with \"---\"", p.restOfLine())
	}
	root.mark(inPlace, true)
	return root
}

// blockPlace describes where a value stands.
type blockPlace struct {
	indent   int  // the column of the parent's keys or dashes
	inMap    bool // so a list may stand at the parent's own column
	sameLine bool // as its key, where no block collection may start
}

// blockValue reads the value after the indicator at the position.
func (p *parser) blockValue(place blockPlace) *Node {
	indicator := p.pos
	p.pos++
	n := p.blockRest(place, properties{})
	n.indicator = int32(indicator)
	return n
}

// blockRest reads a value, which may be empty or start on a later line.
func (p *parser) blockRest(place blockPlace, props properties) *Node {
	end, line := max(props.end, p.pos), p.line
	if props.present() {
		end = props.end
	}
	comment := p.lineComment()
	gap := p.gap
	if !isBreak(p.at(0)) {
		return p.blockContent(place, props)
	}
	p.skipToToken()
	var n *Node
	if column := p.column(); p.atEnd() || column < place.indent || column == place.indent && !p.continuesAtOwnColumn(place) {
		n = p.newNode(Scalar)
		n.start, n.end, n.line = int32(end), int32(end), int32(line)
		p.apply(props, n)
	} else {
		place.sameLine = false
		if !props.present() {
			n = p.skim(place)
		}
		if n == nil {
			n = p.blockContent(place, props)
		}
	}
	p.gap = gap
	p.attachComment(n, comment)
	return n
}

func (p *parser) continuesAtOwnColumn(place blockPlace) bool {
	return place.inMap && p.atIndicator('-') || p.at(0) == '|' || p.at(0) == '>'
}

// blockContent reads a value from its first token. Properties from an earlier
// line are its own, while those on this line belong to a key if one follows.
func (p *parser) blockContent(place blockPlace, own properties) *Node {
	if p.reusable != nil && !isFlowIndicator(p.at(0)) {
		if n := p.reuse(func(skimmer *parser) *Node { return skimmer.blockContent(place, properties{}) }); n != nil {
			return p.apply(own, n)
		}
	}
	start := p.mark()
	inline := p.properties(properties{})
	switch c := p.at(0); {
	case inline.present() && (isBreak(c) || c == '#'):
		p.rewind(start)
		return p.blockRest(place, p.properties(own))
	case c == '|' || c == '>':
		p.rewind(start)
		props := p.properties(own)
		return p.apply(props, p.blockScalar(place.indent))
	case p.atIndicator('-') || p.atIndicator('?'):
		if place.sameLine || inline.present() {
			p.failf("%q cannot start a value here; begin a new line, or put the value in quotes", string(c)+" ")
		}
		if c == '-' {
			return p.apply(own, p.blockSequence(place))
		}
		return p.apply(own, p.blockMapping(place, start, nil))
	}

	var above preamble
	if !place.sameLine {
		above = p.takePreamble()
	}
	n := p.keyOrValue(inline)
	p.skipSpaces()
	if p.atIndicator(':') {
		if place.sameLine || p.line != start.line {
			p.failf(`": " cannot stand inside a value; put the value in quotes, or check the indentation`)
		}
		above.attachTo(n)
		return p.apply(own, p.blockMapping(place, start, p.asKey(n)))
	}
	if n.kind == Scalar && n.style == plain {
		p.continuePlain(n, place.indent, false)
		p.skipSpaces()
		if p.atIndicator(':') {
			p.failf("this key is indented as if it continued the value on line %d", n.line)
		}
	}
	if own.present() {
		p.apply(p.combine(own, inline), n)
	}
	if place.indent < 0 && n.kind == Mapping && len(n.children()) > 0 && !n.children()[0].has(decorated) {
		above.attachTo(n.children()[0])
	} else {
		p.pending = above.comments + p.pending
	}
	p.attachComment(n, p.lineComment())
	if !isBreak(p.at(0)) {
		p.failf("unexpected %.20q after a value", p.restOfLine())
	}
	return n
}

func (p *parser) combine(first, second properties) properties {
	if first.anchor != "" && second.anchor != "" || first.tag != "" && second.tag != "" {
		p.failf("a value has two anchors or two tags")
	}
	first.anchor, first.tag = first.anchor+second.anchor, first.tag+second.tag
	return first
}

// keyOrValue reads a flow collection, an alias, a quoted scalar or the first line of a plain one.
func (p *parser) keyOrValue(props properties) *Node {
	if props.present() && p.atIndicator(':') {
		return p.apply(props, p.newNode(Scalar))
	}
	return p.apply(props, p.flowContent(false))
}

// asKey gives a collection that is used as a key a text to be known by.
func (p *parser) asKey(n *Node) *Node {
	if key := n.resolved(); key.kind != Scalar {
		p.refuseToSkim()
		text := inlineText(key)
		if n.kind == alias {
			n.storeText(text)
		} else {
			n.decorate(func(d *decor) { d.keyText = text })
		}
		p.collectionKeyLine = cmp.Or(p.collectionKeyLine, n.Line())
		p.chargeExpansion(len(text))
	}
	return n
}

func (p *parser) openBlock(kind Kind, place blockPlace, start mark) (n *Node, column int, opened opening) {
	column = start.pos - start.lineStart
	if strings.IndexByte(p.src[start.lineStart:start.pos], '\t') >= 0 {
		p.failf("a tab is used for indentation; YAML needs spaces")
	}
	n = p.newNode(kind)
	n.start, n.line = int32(start.pos), int32(start.line)
	if distance := column - place.indent; place.indent >= 0 && distance < 32 {
		n.indent = uint8(distance + 1)
	}
	return n, column, p.open()
}

// nextAt moves to the next token and reports whether it stands at the column.
func (p *parser) nextAt(column int) bool {
	p.skipToToken()
	if p.atEnd() {
		return false
	}
	if strings.IndexByte(p.src[p.lineStart:p.pos], '\t') >= 0 {
		p.failf("a tab is used for indentation; YAML needs spaces")
	}
	if p.column() > column {
		p.failf("the indentation of %.20q lines up with nothing above it", p.restOfLine())
	}
	return p.column() == column
}

func (p *parser) blockSequence(place blockPlace) *Node {
	n, column, opened := p.openBlock(Sequence, place, p.mark())
	for more := true; more; more = p.nextAt(column) && p.atIndicator('-') {
		above := p.takePreamble()
		item := p.blockValue(blockPlace{indent: column})
		above.attachTo(item)
		p.stack = append(p.stack, item)
		n.end = item.end
		p.endEntry(n, opened)
	}
	p.close(n, opened)
	return n
}

// blockMapping reads a mapping, whose first key may have been read already.
func (p *parser) blockMapping(place blockPlace, start mark, key *Node) *Node {
	n, column, opened := p.openBlock(Mapping, place, start)
	for more := true; more; more = p.nextAt(column) {
		var value *Node
		if key == nil && p.atIndicator('?') {
			key, value = p.explicitEntry(column)
		} else {
			if key == nil {
				key = p.implicitKey()
			}
			value = p.blockValue(blockPlace{indent: column, inMap: true, sameLine: true})
		}
		p.stack = append(p.stack, key, value)
		n.end, key = value.end, nil
		p.endEntry(n, opened)
	}
	p.close(n, opened)
	return n
}

func (p *parser) implicitKey() *Node {
	if p.atIndicator('-') {
		p.failf("a list item stands among the keys of a mapping; check the indentation")
	}
	above, line := p.takePreamble(), p.line
	var key *Node
	if p.atProperty() {
		key = p.keyOrValue(p.properties(properties{}))
	} else {
		key = p.flowContent(false)
	}
	p.skipSpaces()
	if !p.atIndicator(':') || p.line != line {
		p.line = line
		p.failf(`expected a key followed by ": ", found %.30q`, p.src[key.start:lineEnd(p.src, int(key.start))])
	}
	above.attachTo(key)
	return p.asKey(key)
}

func (p *parser) explicitEntry(column int) (key, value *Node) {
	p.refuseToSkim()
	above := p.takePreamble()
	key = p.asKey(p.blockValue(blockPlace{indent: column, inMap: true}))
	above.attachTo(key)
	if p.nextAt(column) && p.atIndicator(':') {
		return key, p.blockValue(blockPlace{indent: column, inMap: true})
	}
	value = p.newNode(Scalar)
	value.start, value.end = key.end, key.end
	return key, value
}
