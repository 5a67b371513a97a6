package yamltree

import (
	"errors"
	"reflect"
	"strings"
)

// Render returns the document's text, edited so that it holds root. If nothing
// differs, that is [Document.Text] itself.
//
// Each edited text is parsed again and compared with root. Where no splice
// passes that check, the document is encoded afresh, with its comments.
func (d *Document) Render(root *Node) (string, error) {
	for _, attempt := range []struct {
		doc            *Document
		noBlockScalars bool
	}{{d, false}, {d, true}, {d.Terminated(), false}} {
		if text, ok := attempt.doc.splice(root, attempt.noBlockScalars); ok && (text == d.text || holds(text, root)) {
			return text, nil
		}
	}
	if text := d.reencode(root); holds(text, root) {
		return text, nil
	}
	return "", errors.New("the edited document cannot be written in its format")
}

// Terminated returns the document with a final line break, so that another can follow it.
func (d *Document) Terminated() *Document {
	if strings.HasSuffix(d.text, "\n") {
		return d
	}
	c := *d
	c.text += newlineOf(d.text)
	return &c
}

// pristine returns the tree as it was read. Parsing again costs less than keeping a copy.
func (d *Document) pristine() *Node {
	fresh := Document{text: d.text, line: d.line}
	if fresh.parse() != nil {
		return nil
	}
	return fresh.Root
}

func holds(text string, root *Node) bool {
	docs, err := Parse(text)
	if err != nil || len(docs) != 1 || docs[0].Root == nil {
		return false
	}
	// JSON cannot keep every spelling, so the data has the last word.
	return Equal(docs[0].Root, root) || reflect.DeepEqual(docs[0].Root.Value(), root.Value())
}

func (d *Document) reencode(root *Node) string {
	e := encoder{layout: layoutOf(d.text, d.pristine()), anchors: newAnchorNames()}
	if e.json {
		e.anchors = nil
	}
	text, hasMark := strings.CutPrefix(d.text, byteOrderMark)
	if hasMark {
		e.write(byteOrderMark)
	}
	if isMarker(text, "---") {
		e.write("---" + e.newline)
	}
	e.document(root)
	e.head(d.foot, 0)
	e.write(text[len(WithoutEndMarker(text)):])
	return string(e.out)
}
