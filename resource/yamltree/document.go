package yamltree

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
)

const byteOrderMark = "\ufeff"

// Error is a fault at a line of the source.
type Error struct {
	// Line counts from 1. It is 0 for a node that was made in memory.
	Line    int
	Message string
	// PastLimit is set if the text may be valid, but is too large or too deep.
	PastLimit bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Document is one document of a stream, with the markers and comments around it.
type Document struct {
	// Root is nil for a document that has nothing but comments.
	Root *Node

	text string
	line int
	foot string // the comments after the last value

	// large has the collections that are worth reusing.
	large             []*Node
	repeat            *Repeat
	collectionKeyLine int
	// lengthened is set if text has a final line break that Root was not read from.
	lengthened bool
}

// CollectionKeyLine returns the line of the first key that is a mapping or a list, or 0.
// Kubernetes has no such keys, but they are what YAML makes of a template's {{ braces }}.
func (d *Document) CollectionKeyLine() int { return d.collectionKeyLine }

// Text returns the source. The texts of a stream's documents add up to the stream.
func (d *Document) Text() string { return d.text }

// Parse reads a stream of YAML documents, or one of JSON. An error is an [*Error].
func Parse(text string) ([]*Document, error) { return new(Budget).Parse(text) }

// Parse is [Parse] within what is left of the budget.
func (b *Budget) Parse(text string) ([]*Document, error) { return b.parse(text, spanRule{}) }

// ParseLazily is [Budget.Parse] for text of which much may never be looked at. It finds the same
// errors, but builds a large and deep collection, such as a CRD's schema, only on first use.
func (b *Budget) ParseLazily(text string) ([]*Document, error) {
	return b.parse(text, spanRule{spanDepth, minSpan})
}

func (b *Budget) parse(text string, spans spanRule) ([]*Document, error) {
	if err := checkCharacters(text); err != nil {
		return nil, err
	}
	docs := split(text)
	if err := b.addDocuments(len(docs)); err != nil {
		return nil, err
	}
	if err := parallel.EachIfMany(len(docs), func(i int) error { return docs[i].parse(b, spans) }); err != nil {
		return nil, err
	}
	return docs, nil
}

// ParseValue reads a stream that has at most one value, and returns it or nil.
func ParseValue(text string) (*Node, error) {
	doc, err := ParseDocument(text)
	if doc == nil {
		return nil, err
	}
	return doc.Root, nil
}

// ParseDocument is [ParseValue] for the document that has the value.
func ParseDocument(text string) (*Document, error) {
	docs, err := Parse(text)
	if err != nil {
		return nil, err
	}
	var value *Document
	for _, doc := range docs {
		if doc.Root == nil {
			continue
		}
		if value != nil {
			return nil, &Error{Line: doc.Root.Line(), Message: "a second document starts here, but only one is allowed"}
		}
		value = doc
	}
	return value, nil
}

// split cuts a stream at its markers, which end a document wherever they stand.
// It gives up once it has too many.
func split(text string) []*Document {
	var docs []*Document
	start, startLine := 0, 1
	cut := func(at, line int) {
		if at > start {
			docs = append(docs, &Document{text: text[start:at], line: startLine})
		}
		start, startLine = at, line
	}
	for at, line := 0, 1; at < len(text) && len(docs) <= maxDocuments; line++ {
		next := len(text)
		if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
			next = at + i + 1
		}
		switch {
		case isMarker(text[at:], "---"), strings.HasPrefix(text[at:], byteOrderMark) && isMarker(text[at+len(byteOrderMark):], "---"):
			cut(at, line)
		case isMarker(text[at:], "..."):
			cut(next, line+1)
		}
		at = next
	}
	cut(len(text), 0)
	return docs
}

func isMarker(line, marker string) bool {
	return strings.HasPrefix(line, marker) && (len(line) == len(marker) || isBlank(line[len(marker)]))
}

func checkCharacters(text string) error {
	for i := 0; i < len(text); {
		c := text[i]
		if c >= ' ' && c < utf8.RuneSelf || c == '\n' || c == '\t' || c == '\r' && strings.HasPrefix(text[i+1:], "\n") {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if size == 1 {
			message := fmt.Sprintf("control character %q is not allowed", r)
			if r == utf8.RuneError {
				message = fmt.Sprintf("byte 0x%02X is not UTF-8; save the file as UTF-8", c)
			}
			return &Error{Line: 1 + strings.Count(text[:i], "\n"), Message: message}
		}
		i += size
	}
	return nil
}
