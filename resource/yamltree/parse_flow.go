package yamltree

func isFlowIndicator(c byte) bool { return c == ',' || c == '[' || c == ']' || c == '{' || c == '}' }

// flowContent reads a value that is no block. Of a plain scalar it reads one line.
func (p *parser) flowContent(inFlow bool) *Node {
	switch c := p.at(0); c {
	case '[':
		return p.flowCollection(Sequence, ']')
	case '{':
		return p.flowCollection(Mapping, '}')
	case '*':
		return p.alias()
	case '"', '\'':
		return p.quoted()
	case ',', ']', '}', '%', '@', '`', '|', '>', '#':
		p.failf("a value cannot start with %q; put it in quotes", c)
	case '-', '?', ':':
		if isBlank(p.at(1)) {
			p.failf("unexpected %q", c)
		}
	}
	n := p.newNode(Scalar)
	n.storeText(interned(p.plainLine(inFlow)))
	n.end = int32(p.pos)
	return n
}

func (p *parser) flowCollection(kind Kind, closer byte) *Node {
	if p.reusable != nil {
		if n := p.reuse(func(skimmer *parser) *Node { return skimmer.flowCollection(kind, closer) }); n != nil {
			return n
		}
	}
	n := p.newNode(kind)
	opened := p.open()
	opener := p.at(0)
	p.pos++
	for p.skipToToken(); p.at(0) != closer; p.skipToToken() {
		if p.atEnd() {
			p.line = int(n.line)
			p.failf("%q is never closed", opener)
		}
		if n.style == plain {
			n.style = flow
			if p.line != int(n.line) {
				n.style = flowLines
			}
		}
		last := p.flowEntry(kind)
		p.endEntry(n, opened)
		p.attachComment(last, p.lineComment())
		p.skipToToken()
		if p.at(0) == ',' {
			p.pos++
			p.attachComment(last, p.lineComment())
		} else if p.at(0) != closer && !p.atEnd() {
			p.failf("expected ',' or %q for the %q on line %d, found %.20q", closer, opener, n.line, p.restOfLine())
		}
	}
	p.pos++
	p.pendingBlank = false
	n.end = int32(p.pos)
	p.close(n, opened)
	return n
}

// flowEntry reads an entry or item into the open collection, and returns its value.
func (p *parser) flowEntry(kind Kind) *Node {
	above, start := p.takePreamble(), p.mark()
	explicit := p.atIndicator('?')
	if explicit {
		p.pos++
		p.skipToToken()
	}
	first := p.flowNode(explicit)
	p.skipSpaces()
	if p.at(0) != ':' && (kind == Mapping || explicit) {
		p.skipToToken()
	}
	if p.at(0) != ':' && kind == Sequence && !explicit {
		above.attachTo(first)
		p.stack = append(p.stack, first)
		return first
	}

	key, value := p.asKey(first), p.flowValue(first)
	if explicit {
		key.indicator = int32(start.pos)
	}
	if kind == Mapping {
		above.attachTo(key)
		p.stack = append(p.stack, key, value)
		return value
	}
	pair := p.newNode(Mapping) // as in [a: b]
	pair.style, pair.line, pair.start, pair.end = flow, int32(start.line), int32(start.pos), value.end
	pair.setChildren([]*Node{key, value})
	key.mark(inPlace, true)
	value.mark(inPlace, true)
	pair.mark(mayMerge, key.text() == "<<")
	above.attachTo(pair)
	p.stack = append(p.stack, pair)
	return pair
}

func (p *parser) flowValue(key *Node) *Node {
	if p.at(0) != ':' {
		value := p.newNode(Scalar)
		value.start, value.end = key.end, key.end
		return value
	}
	indicator := p.pos
	p.pos++
	value := p.flowNode(true)
	value.indicator = int32(indicator)
	return value
}

func (p *parser) flowNode(mayBeEmpty bool) *Node {
	end := p.pos
	var props properties
	for p.skipToToken(); p.atProperty(); p.skipToToken() {
		props = p.properties(props)
		end = props.end
	}
	c := p.at(0)
	if empty := c == ',' || c == ']' || c == '}' || p.atIndicator(':'); p.atEnd() || empty && (mayBeEmpty || props.present()) {
		n := p.newNode(Scalar)
		n.start, n.end = int32(end), int32(end)
		return p.apply(props, n)
	}
	n := p.flowContent(true)
	if n.kind == Scalar && n.style == plain {
		p.continuePlain(n, -1, true)
	}
	return p.apply(props, n)
}

// interned returns the program's own copy of a key that every step looks up. Comparing
// that needs no visit to the source, which in a large package is a miss of the CPU's cache.
func interned(text string) string {
	switch text {
	case "apiVersion":
		return "apiVersion"
	case "kind":
		return "kind"
	case "metadata":
		return "metadata"
	case "name":
		return "name"
	case "namespace":
		return "namespace"
	case "spec":
		return "spec"
	}
	return text
}
