package yamltree

import (
	"errors"
	"reflect"
	"strings"
)

// Render returns the document's text, edited so that it holds root. If nothing
// differs, that is [Document.Text] itself.
func (d *Document) Render(root *Node) (string, error) {
	draft, err := d.draft(root)
	return draft.String(), err
}

func (d *Document) draft(root *Node) (Draft, error) {
	if root == d.Root && root != nil && d.canPatch() {
		return Draft{patched: d}, nil
	}
	room := scratchPool.Get().(*scratch)
	defer scratchPool.Put(room)
	text, err := d.spliceAndCheck(room, root)
	return Draft{text: text}, err
}

// Draft is a document's text, which can be had without fail. It may be put together
// only when it is asked for, so the tree must not be edited until then.
type Draft struct {
	text    string
	patched *Document
}

// Size is about how many bytes the text has.
func (d Draft) Size() int {
	if d.patched != nil {
		return len(d.patched.text)
	}
	return len(d.text)
}

// Append adds the text to a buffer.
func (d Draft) Append(buffer []byte) []byte {
	if d.patched != nil {
		return d.patched.patch(buffer)
	}
	return append(buffer, d.text...)
}

func (d Draft) String() string {
	if d.patched == nil {
		return d.text
	}
	room := scratchPool.Get().(*scratch)
	defer scratchPool.Put(room)
	if text := d.Append(room.out[:0]); string(text) != d.patched.text {
		return string(text)
	}
	return d.patched.text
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
