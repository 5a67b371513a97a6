package yamltree

import "strings"

// Part is one document of a stream that is being put together.
type Part struct {
	// Source is the text to start from, or nil for a new document.
	Source *Document
	// Root is what the document is to hold, or nil to leave Source as it is.
	Root *Node
}

// Text returns the part's text. followed says that another document comes after it.
func (p Part) Text(followed bool) (string, error) {
	draft, err := p.Draft(followed)
	return draft.String(), err
}

// Draft is [Part.Text] for a caller that will not hold the texts of all its parts at once.
func (p Part) Draft(followed bool) (Draft, error) {
	source := p.Source
	switch {
	case source == nil:
		return Draft{text: string(Encode(p.Root))}, nil
	case followed:
		source = source.Terminated()
	}
	if p.Root == nil {
		return Draft{text: source.text}, nil
	}
	return source.draft(p.Root)
}

// Preamble returns the comments at the top of the document that a blank line
// sets apart from its value, such as a licence, with that line.
func (d *Document) Preamble() string {
	read, end := 0, 0
	for line := range strings.Lines(d.text) {
		switch text := strings.TrimSpace(line); {
		case text == "" && strings.Contains(d.text[:read], "#"):
			end = read + len(line)
		case text != "" && text[0] != '#' && (read > 0 || text != "---"):
			return d.text[:end]
		}
		read += len(line)
	}
	return d.text[:end]
}

// HasStartMarker reports whether the text of a document begins with "---".
func HasStartMarker(text string) bool {
	return isMarker(strings.TrimPrefix(text, byteOrderMark), "---")
}

// WithoutStartMarker returns the text of a document without a first line that is only "---".
func WithoutStartMarker(text string) string {
	if first, rest, _ := strings.Cut(text, "\n"); HasStartMarker(text) && strings.TrimSpace(first) == "---" {
		return rest
	}
	return text
}

// WithoutEndMarker returns the text of a document without a last line that starts with "...".
func WithoutEndMarker(text string) string {
	if last := lineStart(text, len(strings.TrimSuffix(text, "\n"))); isMarker(text[last:], "...") {
		return text[:last]
	}
	return text
}
