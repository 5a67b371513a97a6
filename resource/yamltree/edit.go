package yamltree

import (
	"fmt"
	"slices"
	"strings"
)

// String returns a scalar that is this string to every YAML reader.
func String(text string) *Node {
	n := &Node{kind: Scalar}
	n.SetText(text)
	return n
}

// Plain returns the scalar that typing text without quotes would give: "3" is a
// number and "" is null. Text that is no valid plain scalar is still a string.
func Plain(text string) *Node {
	n := &Node{}
	n.SetPlain(text)
	return n
}

// SingleQuoted is like [String], but is written in single quotes where they can hold the text.
func SingleQuoted(text string) *Node {
	n := Plain(text)
	n.style = singleQuoted
	return n
}

// Null returns a null scalar.
func Null() *Node { return Plain("null") }

// Map returns an empty mapping.
func Map() *Node { return &Node{kind: Mapping} }

// List returns a sequence of the given items.
func List(items ...*Node) *Node { return newCollection(Sequence, items) }

// SetText makes the node this string. It keeps its comment, its anchor and, where
// that can hold the text, its quoting.
func (n *Node) SetText(text string) {
	n.becomeScalar(text)
	if n.style == plain && ambiguous(text) {
		n.style = doubleQuoted
	}
}

// SetPlain is like [Node.SetText], but drops the quoting as [Plain] does.
func (n *Node) SetPlain(text string) {
	n.becomeScalar(text)
	n.style = plain
}

func (n *Node) becomeScalar(text string) {
	if n.decoration().tag != "" && (text != n.text() || n.Type() != StringType) {
		n.decorate(func(d *decor) { d.tag = "" })
	}
	n.storeText(text)
	n.mark(rewritten, true)
}

// SetComment sets the comment that ends the node's line. A "#" is added if it is
// lacking, and line breaks become spaces. An empty comment removes it.
func (n *Node) SetComment(comment string) {
	comment = strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\t' && !printable(r) {
			return ' '
		}
		return r
	}, comment))
	if comment != "" && comment[0] != '#' {
		comment = "# " + comment
	}
	n.decorate(func(d *decor) { d.comment = comment })
}

// Comments returns every comment in the tree.
func (n *Node) Comments() (comments []string) {
	if n == nil {
		return nil
	}
	d := n.decoration()
	comments = strings.FieldsFunc(d.head+d.comment, func(r rune) bool { return r == '\n' })
	for _, child := range n.children() {
		comments = append(comments, child.Comments()...)
	}
	return comments
}

// Replace gives n a copy of other's value. It keeps its own comments and anchor.
func (n *Node) Replace(other *Node) {
	value := other.Copy()
	n.takeValue(value)
	if tag := value.decoration().tag; tag != n.decoration().tag {
		n.decorate(func(d *decor) { d.tag = tag })
	}
}

// Set gives a mapping's key this value, adding the key last if it is new. The
// value takes over the comment of the one it replaces unless it has its own.
func (n *Node) Set(key string, value *Node) {
	i := n.ownIndex(key)
	if i < 0 {
		n.Add(key, value)
		return
	}
	if n.winningIndex(key) < 0 { // below the "<<" that overrides it
		entry := slices.Clone(n.children()[i : i+2])
		n.deleteOwn(key)
		i = len(n.children())
		n.appendChildren(entry...)
	}
	if comment := n.children()[i+1].Comment(); comment != "" && value.Comment() == "" {
		value.decorate(func(d *decor) { d.comment = comment })
	}
	n.setChild(i+1, value)
}

// Add appends a key that the mapping is known not to have, in constant time.
func (n *Node) Add(key string, value *Node) {
	n.appendChildren(String(key), value)
}

// AddEntries is [Node.Add] for several keys and values, in turn. The keys are scalars.
func (n *Node) AddEntries(entries ...*Node) { n.appendChildren(entries...) }

// AddAfter is like [Node.Add], but puts the key after another if the mapping has that one.
func (n *Node) AddAfter(other, key string, value *Node) {
	at := len(n.children())
	if i := n.ownIndex(other); i >= 0 {
		at = i + 2
	}
	n.setChildren(slices.Insert(n.children(), at, String(key), value))
}

// RenameKey changes a key of a mapping, if it is there, and leaves its value and comments in place.
func (n *Node) RenameKey(from, to string) {
	if n.Get(from) == nil {
		return
	}
	n.Delete(to)
	n.flatten()
	i := n.ownIndex(from)
	n.setChild(i, n.children()[i].Copy())
	n.children()[i].SetText(to)
}

// SetString gives a mapping's key a string value, keeping the old value's
// comment, anchor and quoting.
func (n *Node) SetString(key, text string) {
	if old := n.Get(key); old.Type() == StringType && old.text() == text && (old.style != plain || !ambiguous(text)) {
		return
	}
	if old := n.Edit(key); old != nil {
		old.SetText(text)
		return
	}
	n.Add(key, String(text))
}

// Delete removes a key from a mapping and reports whether it was there.
func (n *Node) Delete(key string) bool {
	if n.Get(key) == nil {
		return false
	}
	n.flatten()
	n.deleteOwn(key)
	return true
}

func (n *Node) deleteOwn(key string) {
	for i := n.ownIndex(key); i >= 0; i = n.ownIndex(key) {
		n.setChildren(slices.Delete(n.children(), i, i+2))
	}
}

// flatten makes a mapping spell out just the entries that count.
func (n *Node) flatten() {
	if !n.isLayered() {
		return
	}
	own := make(map[*Node]bool, len(n.children()))
	for _, child := range n.children() {
		own[child] = true
	}
	pairs := n.pairs()
	for i, child := range pairs {
		if !own[child] {
			pairs[i] = child.Copy()
		}
	}
	n.setChildren(pairs)
	n.mark(repeats, false)
}

// Append adds items to the end of a sequence.
func (n *Node) Append(items ...*Node) {
	n.appendChildren(items...)
	n.mark(inPlace, false)
}

// SetItems makes the node a sequence of these items. It keeps its comment and,
// if it was a sequence, its style.
func (n *Node) SetItems(items []*Node) {
	if n.kind != Sequence {
		n.Replace(List())
	}
	n.setChildren(items)
}

// Edit is [Node.Get] for a caller that will change the result. Where the path
// passes an alias or a merged key, that place first gets a copy of its own.
func (n *Node) Edit(path ...string) *Node {
	if n.Get(path...) == nil {
		return nil
	}
	for _, key := range path {
		i := n.winningIndex(key)
		if i < 0 {
			n.Set(key, n.Get(key).Copy())
			i = len(n.children()) - 2
		}
		n = n.unshare(i + 1)
	}
	return n
}

// EditItem is [Node.Item] for a caller that will change the result.
func (n *Node) EditItem(i int) *Node {
	if n.Item(i) == nil {
		return nil
	}
	return n.unshare(i)
}

func (n *Node) unshare(i int) *Node {
	if child := n.children()[i]; child.kind == alias {
		own := child.decoration().target.Copy()
		own.mark(afterBlank, child.has(afterBlank))
		own.decorate(func(d *decor) { d.head, d.comment = child.decoration().head, child.decoration().comment })
		n.setChild(i, own)
	}
	return n.children()[i]
}

// EnsureMap is like [Node.Edit], but creates each mapping on the path that is
// missing or null. It fails if something else is in the way.
func (n *Node) EnsureMap(path ...string) (*Node, error) {
	if n.Kind() != Mapping {
		return nil, fmt.Errorf("found %s where a mapping is needed", n.Kind())
	}
	for i, key := range path {
		next := n.Edit(key)
		switch {
		case next == nil:
			next = Map()
			n.Add(key, next)
		case next.IsNull():
			next.Replace(Map())
		case next.kind != Mapping:
			return nil, fmt.Errorf("%s is %s, not a mapping", strings.Join(path[:i+1], "."), next.kind)
		}
		n = next
	}
	return n, nil
}

// Clone returns a deep copy that keeps the anchors and aliases within it.
func (n *Node) Clone() *Node { return n.clone(map[*Node]*Node{}) }

// Copy returns a deep copy with aliases expanded and no anchors, fit to be put elsewhere.
func (n *Node) Copy() *Node { return n.clone(nil) }

func (n *Node) clone(anchored map[*Node]*Node) *Node {
	if n == nil {
		return nil
	}
	c := *n
	if n.kind == alias {
		if target := anchored[n.decoration().target]; target != nil {
			c.decorate(func(d *decor) { d.target = target })
			return &c
		}
		expanded := n.decoration().target.Copy()
		expanded.decorate(func(d *decor) { d.head, d.comment = n.decoration().head, n.decoration().comment })
		return expanded
	}
	if n.decoration().anchor != "" {
		if anchored == nil {
			c.decorate(func(d *decor) { d.anchor = "" })
		} else {
			anchored[n] = &c
		}
	}
	if s := n.unopened(); s != nil {
		c.setSpan(&span{origin: s.origin})
	} else if n.isCollection() {
		children := slices.Clone(n.children())
		for i, child := range children {
			children[i] = child.clone(anchored)
		}
		c.setChildren(children)
	}
	return &c
}
