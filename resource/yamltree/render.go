package yamltree

import (
	"errors"
	"reflect"
	"strings"
)

// Render returns the document's text, edited so that it holds root. If nothing
// differs, that is [Document.Text] itself.
func (d *Document) Render(root *Node) (string, error) {
	head, tail, err := d.render(root)
	return head + tail, err
}

// render may return the last lines apart, if they are the source's own.
func (d *Document) render(root *Node) (head, tail string, err error) {
	room := scratchPool.Get().(*scratch)
	defer scratchPool.Put(room)
	if root == d.Root && root != nil {
		if head, tail, ok := d.patch(room); ok {
			return head, tail, nil
		}
	}
	head, err = d.spliceAndCheck(room, root)
	return head, "", err
}

// spliceAndCheck parses each edited text again, and compares it with root. Where no
// splice passes that check, the document is encoded afresh, with its comments.
func (d *Document) spliceAndCheck(room *scratch, root *Node) (string, error) {
	asRead := parser{noRepeats: d.repeat == nil, reusable: d.reusable()}
	edited := parser{noRepeats: d.repeat == nil, reusable: asRead.reusable.inEdited()}
	for _, attempt := range []struct{ noBlockScalars, terminated bool }{{}, {noBlockScalars: true}, {terminated: true}} {
		source := d
		if attempt.terminated {
			source = d.Terminated()
		}
		text, ok := splice(source.text, room.parse(asRead, source.text, d.line), root, attempt.noBlockScalars)
		if ok && (text == d.text || room.holds(edited, text, root)) {
			return text, nil
		}
	}
	if text := d.reencode(layoutOf(d.text, room.parse(asRead, d.text, d.line)), root); room.holds(parser{}, text, root) {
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
	c.text, c.lengthened = d.text+newlineOf(d.text), true
	return &c
}

// parse returns a tree that is valid until the next call, or nil.
func (s *scratch) parse(p parser, text string, line int) *Node {
	doc := Document{text: text, line: line}
	p.arena = s.arena()
	if doc.parseWith(&p) != nil {
		return nil
	}
	return doc.Root
}

func (s *scratch) holds(p parser, text string, root *Node) bool {
	if checkCharacters(text) != nil || len(split(text)) != 1 {
		return false
	}
	read := s.parse(p, text, 1)
	// JSON cannot keep every spelling, so the data has the last word.
	return read != nil && (Equal(read, root) || reflect.DeepEqual(read.Value(), root.Value()))
}

func (d *Document) reencode(l layout, root *Node) string {
	e := encoder{layout: l}
	if !e.json {
		e.anchors = newAnchorNames()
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
