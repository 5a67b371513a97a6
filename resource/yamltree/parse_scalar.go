package yamltree

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// plainLine reads what a plain scalar has on this line, and stops after its last character.
func (p *parser) plainLine(inFlow bool) string {
	src, start, end := p.src, p.pos, p.pos
scan:
	for i := start; i < len(src); i++ {
		switch c := src[i]; c {
		case ' ', '\t':
			continue
		case '\n', '\r':
			break scan
		case ':':
			if i+1 == len(src) || isBlank(src[i+1]) {
				break scan
			}
		case '#':
			if i == start || i > end {
				break scan
			}
		case ',', '[', ']', '{', '}':
			if inFlow {
				break scan
			}
		}
		end = i + 1
	}
	p.pos = end
	p.size += end - start
	return src[start:end]
}

// continuePlain adds the lines that continue a plain scalar.
func (p *parser) continuePlain(n *Node, indent int, inFlow bool) {
	text := p.buffer[:0]
	for {
		before := p.mark()
		breaks := p.skipBreaks()
		line := ""
		if breaks > 0 && p.column() > indent {
			if !inFlow && indent >= 0 && strings.IndexByte(p.src[p.lineStart:p.lineStart+indent+1], '\t') >= 0 && !p.atEnd() && p.at(0) != '#' {
				p.failf("a tab is used for indentation; YAML needs spaces")
			}
			line = p.plainLine(inFlow)
		}
		if line == "" {
			p.rewind(before)
			break
		}
		if len(text) == 0 {
			text = append(text, n.text()...)
		}
		text = append(appendFold(text, breaks), line...)
		n.end = int32(p.pos)
	}
	if len(text) > 0 {
		p.storeBuilt(n, text)
	}
}

// storeBuilt gives a value the text that was put together in the parser's buffer.
func (p *parser) storeBuilt(n *Node, text []byte) {
	p.buffer = text
	if !p.skimming {
		n.storeText(string(text))
	}
}

// skipBreaks passes white space and returns the number of line breaks in it.
func (p *parser) skipBreaks() (breaks int) {
	for p.skipSpaces(); !p.atEnd() && isBreak(p.src[p.pos]); p.skipSpaces() {
		p.skipBreak()
		breaks++
	}
	return breaks
}

func appendFold(text []byte, breaks int) []byte {
	if breaks == 1 {
		return append(text, ' ')
	}
	return appendBreaks(text, breaks-1)
}

func appendBreaks(text []byte, count int) []byte {
	for range count {
		text = append(text, '\n')
	}
	return text
}

func (p *parser) quoted() *Node {
	n := p.newNode(Scalar)
	quote := p.at(0)
	n.style = doubleQuoted
	if quote == '\'' {
		n.style = singleQuoted
	}
	p.pos++
	start := p.pos
	for c := p.at(0); c != quote && c != '\\' && !isBreak(c); c = p.at(0) {
		p.pos++
	}
	if p.at(0) == quote && (quote == '"' || p.at(1) != quote) {
		n.storeText(p.src[start:p.pos])
	} else {
		p.pos = start
		n.storeText(p.unquote(quote))
	}
	p.pos++
	p.size += len(n.text())
	n.end = int32(p.pos)
	return n
}

func (p *parser) unquote(quote byte) string {
	var text []byte
	for line := p.line; ; {
		switch c := p.at(0); {
		case p.atEnd():
			p.line = line
			p.failf("the quote %c is never closed", quote)
		case c == '\'' && quote == c && p.at(1) == c:
			text = append(text, c)
			p.pos += 2
		case c == quote:
			return string(text)
		case c == '\\' && quote == '"':
			text = p.appendEscape(text)
		case isBlank(c):
			start := p.pos
			if breaks := p.skipBreaks(); breaks > 0 {
				text = appendFold(text, breaks)
			} else {
				text = append(text, p.src[start:p.pos]...)
			}
		default:
			text = append(text, c)
			p.pos++
		}
	}
}

const escapeLetters = "0abt\tnvfre \"'/\\N_LP"

var escapedRunes = [len(escapeLetters)]rune{
	0, '\a', '\b', '\t', '\t', '\n', '\v', '\f', '\r', 0x1b, ' ', '"', '\'', '/', '\\', 0x85, 0xa0, 0x2028, 0x2029,
}

func (p *parser) appendEscape(text []byte) []byte {
	p.pos++
	c := p.at(0)
	if isBreak(c) {
		return appendBreaks(text, p.skipBreaks()-1)
	}
	p.pos++
	if i := strings.IndexByte(escapeLetters, c); i >= 0 {
		return utf8.AppendRune(text, escapedRunes[i])
	}
	width := strings.IndexByte("xuU", c)
	if width < 0 {
		p.failf(`unknown escape \%c; write a backslash as \\, or use single quotes`, c)
	}
	r := p.hexDigits(2 << width)
	if utf16.IsSurrogate(r) && strings.HasPrefix(p.src[p.pos:], `\u`) { // as JSON writes an emoji
		p.pos += len(`\u`)
		if r = utf16.DecodeRune(r, p.hexDigits(4)); r == utf8.RuneError {
			r = -1
		}
	}
	if !utf8.ValidRune(r) {
		p.failf("an escape names no Unicode character")
	}
	return utf8.AppendRune(text, r)
}

func (p *parser) hexDigits(count int) rune {
	digits := p.src[p.pos:min(p.pos+count, len(p.src))]
	value, err := strconv.ParseUint(digits, 16, 31)
	if err != nil || len(digits) < count {
		p.failf(`an escape needs %d hexadecimal digits; write a backslash as \\, or use single quotes`, count)
	}
	p.pos += count
	return rune(value)
}

// blockScalar reads a literal or folded scalar, and stops at the end of its last line.
func (p *parser) blockScalar(parentIndent int) *Node {
	n := p.newNode(Scalar)
	n.style = literal
	if p.at(0) == '>' {
		n.style = folded
	}
	indent, chomp := p.blockHeader(parentIndent)
	n.end = int32(p.pos)
	p.attachComment(n, p.lineComment())
	if !isBreak(p.at(0)) {
		p.failf("the text of a block scalar starts on the line after %q", p.src[n.start:n.end])
	}

	text := p.buffer[:0]
	widestBlank := 0
	last, breaks, started, indented := p.mark(), -1, false, false
	for !p.atEnd() {
		if chomp == '+' && p.mark() != last {
			last, n.end = p.mark(), int32(p.pos)
		}
		p.skipBreak()
		breaks++
		line := p.restOfLine()
		spaces := len(line) - len(strings.TrimLeft(line, " "))
		if spaces == len(line) && (indent == 0 || spaces <= indent) {
			p.pos, widestBlank = p.pos+len(line), max(widestBlank, spaces)
			continue
		}
		if indent == 0 {
			indent = max(spaces, parentIndent+1, 1)
			if line[spaces] == '#' {
				indent = max(indent, widestBlank)
			}
		}
		if spaces < indent {
			break
		}
		wasIndented := indented
		indented = isBlank(line[indent])
		if n.style == folded && started && !wasIndented && !indented {
			text = appendFold(text, breaks)
		} else {
			text = appendBreaks(text, breaks)
		}
		text = append(text, line[indent:]...)
		p.pos += len(line)
		last, breaks, started, n.end = p.mark(), 0, true, int32(p.pos)
	}
	switch {
	case chomp == '+':
		text = appendBreaks(text, breaks)
	case chomp == 0 && started:
		text = appendBreaks(text, min(breaks, 1))
	}
	p.rewind(last)
	if distance := indent - max(parentIndent, 0); started && distance < 32 {
		n.indent = uint8(distance + 1)
	}
	p.storeBuilt(n, text)
	p.size += len(text)
	return n
}

// blockHeader returns the stated indentation, or 0, and the chomping indicator, or 0.
func (p *parser) blockHeader(parentIndent int) (indent int, chomp byte) {
	for p.pos++; ; p.pos++ {
		switch c := p.at(0); {
		case (c == '+' || c == '-') && chomp == 0:
			chomp = c
		case '1' <= c && c <= '9' && indent == 0:
			indent = max(parentIndent, 0) + int(c-'0')
		default:
			return indent, chomp
		}
	}
}
