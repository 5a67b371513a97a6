package yamltree

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// printable reports whether a character can stand in a line of YAML as it is.
func printable(r rune) bool {
	switch {
	case r < ' ', 0x7f <= r && r < 0xa0:
		return false
	case r == 0x2028, r == 0x2029, r == 0xfeff, r == 0xfffe, r == 0xffff:
		return false
	default:
		return true
	}
}

func allPrintable(text, besides string) bool {
	for _, r := range text {
		if !printable(r) && !strings.ContainsRune(besides, r) {
			return false
		}
	}
	return utf8.ValidString(text)
}

// validPlain reports whether text reads back as itself without quotes.
func validPlain(text string, inFlow bool) bool {
	if text == "" || text[0] == ' ' || text[len(text)-1] == ' ' || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") {
		return false
	}
	switch text[0] {
	case ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`':
		return false
	case '-', '?', ':':
		if len(text) == 1 || text[1] == ' ' || inFlow && text[0] == ':' {
			return false
		}
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c == ':' && (i+1 == len(text) || text[i+1] == ' '), c == '#' && text[i-1] == ' ':
			return false
		case inFlow && (isFlowIndicator(c) || c == '?'):
			return false
		}
	}
	return allPrintable(text, "")
}

// scalar writes a scalar on one line.
func (e *encoder) scalar(n *Node, inFlow bool) {
	unquoted := n.style == plain || n.style >= literal && !ambiguous(n.text())
	switch {
	case e.json:
		e.jsonScalar(n)
	case n.isBare() && n.text() == "":
		e.write("null")
	case unquoted && validPlain(n.text(), inFlow):
		e.write(n.text())
	case (n.style == singleQuoted || unquoted && strings.ContainsAny(n.text(), `"\`)) && allPrintable(n.text(), ""):
		e.write("'" + strings.ReplaceAll(n.text(), "'", "''") + "'")
	default:
		e.doubleQuoted(n.text())
	}
}

func (e *encoder) jsonScalar(n *Node) {
	if n.Type() != StringType {
		if json.Valid([]byte(n.text())) {
			e.write(n.text())
			return
		}
		if text, err := json.Marshal(n.Value()); err == nil {
			e.write(string(text))
			return
		}
	}
	e.doubleQuoted(n.text())
}

// doubleQuoted writes a string that is both YAML and JSON.
func (e *encoder) doubleQuoted(text string) {
	e.write(`"`)
	for _, r := range text {
		switch {
		case r == '"', r == '\\':
			e.out = append(e.out, '\\', byte(r))
		case r == '\n':
			e.write(`\n`)
		case r == '\r':
			e.write(`\r`)
		case r == '\t':
			e.write(`\t`)
		case !printable(r):
			e.out = fmt.Appendf(e.out, `\u%04X`, r)
		default:
			e.out = utf8.AppendRune(e.out, r)
		}
	}
	e.write(`"`)
}

func (e *encoder) wantsBlockScalar(n *Node) bool {
	if e.noBlockScalars || n.style < literal && (n.style != plain || !strings.Contains(n.text(), "\n")) {
		return false
	}
	return strings.TrimSpace(n.text()) != "" && allPrintable(n.text(), "\n\t")
}

// blockScalar writes the header, the comment of written and the lines.
func (e *encoder) blockScalar(n, written *Node, column int) {
	indent := e.indent
	if n.indent > 1 && n.style >= literal {
		indent = int(n.indent) - 1
	}
	body := strings.TrimRight(n.text(), "\n")
	if n.style == folded && !strings.Contains(body, "\n") {
		e.write(">")
	} else {
		e.write("|")
	}
	if isBlank(body[0]) {
		indent = min(indent, 9)
		e.out = append(e.out, '0'+byte(indent))
	}
	switch len(n.text()) - len(body) {
	case 0:
		e.write("-")
	case 1:
	default:
		e.write("+")
		e.openEnded = true
	}
	e.comment(written)
	for line := range strings.SplitSeq(strings.TrimSuffix(n.text(), "\n"), "\n") {
		if line == "" {
			e.write(e.newline)
			continue
		}
		e.breakLine(column + indent)
		e.write(line)
	}
}
