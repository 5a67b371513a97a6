// Package fieldpath reads and writes protobuf Structs by Crossplane's field
// paths, such as spec.rules[0].port and metadata.labels[example.org/team].
//
// Nothing here changes a Struct: a write returns a new one that shares whatever
// lies off the path.
package fieldpath

import (
	"fmt"
	"strconv"
	"strings"
)

const maxSegments = 1000

// Path is a parsed field path. The zero Path is empty: it reads as null, and
// writing to it changes nothing.
type Path struct {
	text     string
	segments []segment
	err      error
}

type segment struct {
	key     string
	index   int64
	isIndex bool
}

// Parse parses text. A malformed path fails when it is used, not here, because
// a Composition may hold one in a patch that never runs.
func Parse(text string) Path {
	p := Path{text: text}
	for at := 0; at < len(text); {
		width, ok := p.scan(at)
		if !ok {
			return Path{text: text, err: fmt.Errorf("field path %q: unexpected %q at offset %d", text, text[at], at)}
		}
		if at += width; len(p.segments) > maxSegments {
			return Path{text: text, err: fmt.Errorf("field path %.40q has more than the limit of %d parts", text, maxSegments)}
		}
	}
	return p
}

// scan consumes the token at the given offset and returns its width.
func (p *Path) scan(at int) (width int, ok bool) {
	rest := p.text[at:]
	switch rest[0] {
	case ']':
		return 0, false
	case '.':
		return 1, at > 0 && len(rest) > 1 && rest[1] != '.' && rest[1] != '['
	case '[':
		inside, _, closed := strings.Cut(rest[1:], "]")
		if !closed || inside == "" || strings.Contains(inside, "[") {
			return 0, false
		}
		if index, err := strconv.ParseUint(inside, 10, 32); err == nil {
			p.segments = append(p.segments, segment{index: int64(index), isIndex: true})
		} else {
			p.addKey(inside)
		}
		return len(inside) + 2, true
	}
	if width = strings.IndexAny(rest, ".[]"); width < 0 {
		width = len(rest)
	}
	p.addKey(rest[:width])
	return width, true
}

func (p *Path) addKey(key string) {
	p.segments = append(p.segments, segment{key: strings.Trim(key, `'"`)})
}

// String returns the path as it was written.
func (p Path) String() string { return p.text }

// Keys returns the path's object keys, or false if it is malformed or has an index.
func (p Path) Keys() ([]string, bool) {
	keys := make([]string, len(p.segments))
	for i, s := range p.segments {
		if s.isIndex {
			return nil, false
		}
		keys[i] = s.key
	}
	return keys, p.err == nil
}

// prefix names the place that the first n segments lead to.
func (p Path) prefix(n int) string {
	if n == 0 {
		return "the root"
	}
	var b strings.Builder
	for _, s := range p.segments[:n] {
		switch {
		case s.isIndex:
			fmt.Fprintf(&b, "[%d]", s.index)
		case s.key == wildcard || strings.Contains(s.key, "."):
			b.WriteString("[" + s.key + "]")
		case b.Len() > 0:
			b.WriteString("." + s.key)
		default:
			b.WriteString(s.key)
		}
	}
	return b.String()
}
