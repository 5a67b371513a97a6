// Package dotpath finds fields by kustomize's dotted paths, such as
// spec.containers.[name=web].ports.0.containerPort.
package dotpath

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Dialect is one of kustomize's two readings of a path.
type Dialect uint8

const (
	// Single paths name at most one field. [key=value] is the first item with
	// that exact value, and "-" is the last item.
	Single Dialect = iota
	// Multiple paths name many. [key=value] is every item with that exact value or,
	// if none has it, every item in which it is found as a regular expression.
	// "*" is every item, and an index may append one.
	Multiple
)

type stepKind uint8

const (
	byKey stepKind = iota
	byIndex
	lastItem
	everyItem
	byTest
)

type step struct {
	kind    stepKind
	key     string // of a mapping, or the one tested in each item
	index   int
	value   string
	pattern *regexp.Regexp // of a test in the Multiple dialect
}

// Path is a parsed path.
type Path struct {
	steps   []step
	dialect Dialect
	// entersText makes a string on the way a match, with a [Match.Rest].
	entersText bool
	keys       KeyIndex
}

// IntoText returns a path that may go on into the data which a string holds.
func (p Path) IntoText() Path {
	p.entersText = true
	return p
}

// KeyIndex has the entries of the large mappings that were read. It is of use until one of them is edited.
type KeyIndex map[*yamltree.Node]map[string]*yamltree.Node

// With returns a path that reads through an index, and fills it.
func (p Path) With(keys KeyIndex) Path {
	p.keys = keys
	return p
}

func (index KeyIndex) get(mapping *yamltree.Node, key string) *yamltree.Node {
	const few = 64
	if index == nil || index[mapping] == nil && mapping.Len() <= few {
		return mapping.Get(key)
	}
	if index[mapping] == nil {
		index[mapping] = maps.Collect(mapping.Entries())
	}
	return index[mapping][key]
}

// Match is a field that a path names.
type Match struct {
	Node *yamltree.Node
	Path []yamltree.PathStep
	// Created is set if the field was missing, in which case Node is null.
	Created bool
	// AppendedTo is the list, if Node is an item that was added to satisfy [=value].
	AppendedTo *yamltree.Node
	// Rest, unless it is nil, is what is left of the path at Node, which is a string.
	Rest *Path
	Way
}

// Way is what happened on the way to a field.
type Way struct {
	// Exact is set if a test chose other items by their exact value than it would as a regular expression.
	Exact bool
	// PastNull and PastAlias are set if a null was filled in, or an alias expanded.
	PastNull, PastAlias bool
	// Keys has the fields that were made to satisfy [key=value].
	Keys []Match
}

// Parse reads the parts of a path, as [Split] returns them.
func Parse(parts []string, dialect Dialect) (Path, error) {
	path := Path{steps: make([]step, len(parts)), dialect: dialect}
	for i, part := range parts {
		var err error
		if path.steps[i], err = parseStep(part, dialect); err != nil {
			return Path{}, err
		}
	}
	return path, nil
}

func parseStep(part string, dialect Dialect) (step, error) {
	index, err := strconv.Atoi(part)
	switch {
	case err == nil && index < 0:
		return step{}, fmt.Errorf("index %d is negative", index)
	case err == nil:
		return step{kind: byIndex, index: index}, nil
	case part == "-" && dialect == Single:
		return step{kind: lastItem}, nil
	case part == "*" && dialect == Multiple:
		return step{kind: everyItem}, nil
	case !strings.HasPrefix(part, "[") || !strings.HasSuffix(part, "]"):
		return step{key: part}, nil
	}
	key, value, ok := strings.Cut(part[1:len(part)-1], "=")
	if !ok {
		return step{}, fmt.Errorf("%s is not of the form [key=value]", part)
	}
	s := step{kind: byTest, key: key, value: value}
	if dialect == Multiple {
		if s.pattern, err = regexp.Compile(value); err != nil {
			return step{}, fmt.Errorf("%s: %w", part, err)
		}
	}
	return s, nil
}

// Access is what a caller will do with the fields it finds.
type Access uint8

// The kinds of access. Edit and Create expand the aliases on the way.
const (
	Read Access = iota
	Edit
	Create
)

// Find returns the fields that the path names. A null ends the search, unless it creates.
func (p Path) Find(root *yamltree.Node, access Access) ([]Match, error) {
	matches := []Match{{Node: root}}
	for i, s := range p.steps {
		var next []Match
		for _, at := range matches {
			if p.entersText && at.Rest == nil && at.Node.Type() == yamltree.StringType {
				at.Rest = &Path{steps: p.steps[i:], dialect: p.dialect, entersText: true}
			}
			if at.Rest != nil {
				next = append(next, at)
				continue
			}
			found, err := p.follow(at, s, access)
			if err != nil {
				return nil, fmt.Errorf("%s %w", Format(at.Path), err)
			}
			next = append(next, found...)
		}
		matches = next
	}
	return matches, nil
}

func (p Path) follow(at Match, s step, access Access) ([]Match, error) {
	want := yamltree.List()
	if s.kind == byKey {
		want = yamltree.Map()
	}
	switch {
	case at.Created && s.kind == byIndex && p.dialect == Single:
		return nil, fmt.Errorf("is missing, and item %d cannot be created", s.index)
	case at.Created:
		at.Node.Replace(want)
	case at.Node.IsNull() && access == Create && (s.kind == byKey || s.kind == byTest):
		at.Node.Replace(want)
		at.PastNull = true
	case at.Node.IsNull():
		return nil, nil
	case at.Node.Kind() != want.Kind():
		return nil, fmt.Errorf("is %s, not %s", at.Node.Kind(), want.Kind())
	}
	if s.kind == byKey {
		return p.followKey(at, s.key, access), nil
	}
	return p.followItems(at, s, access)
}

func (p Path) followKey(at Match, key string, access Access) []Match {
	match := at.child(p.keys.get(at.Node, key), yamltree.PathStep{Key: key, Index: -1})
	switch {
	case match.Node == nil && access != Create:
		return nil
	case match.Node == nil:
		match.Node, match.Created = yamltree.Null(), true
		at.Node.Add(key, match.Node)
	case access != Read:
		match.own(at.Node.Edit(key))
	}
	return []Match{match}
}

func (p Path) followItems(at Match, s step, access Access) ([]Match, error) {
	length := at.Node.Len()
	indexes := s.exactItems(at.Node)
	if s.pattern != nil {
		found := s.items(at.Node, s.pattern.MatchString)
		// To create [name=web] is to ask for that item, not for one that is already there as web2.
		if len(indexes) == 0 && (access != Create || !isLiteral(s.value)) {
			indexes = found
		}
		at.Exact = at.Exact || !slices.Equal(indexes, found)
	}
	if p.dialect == Single {
		indexes = indexes[:min(1, len(indexes))]
	}
	var matches []Match
	for _, i := range indexes {
		match := at.child(at.Node.Item(i), yamltree.PathStep{Index: i})
		if access != Read {
			match.own(at.Node.EditItem(i))
		}
		matches = append(matches, match)
	}
	indexed := s.kind == byIndex && p.dialect == Multiple
	switch {
	case len(matches) > 0:
		return matches, nil
	case access == Create && (s.kind == byTest || indexed && s.index == length):
		return []Match{s.appendItem(at)}, nil
	case indexed:
		return nil, fmt.Errorf("has no item %d", s.index)
	}
	return nil, nil
}

// isLiteral reports whether a test's value is no regular expression, but for its dots.
func isLiteral(value string) bool {
	value = strings.ReplaceAll(value, ".", "")
	return regexp.QuoteMeta(value) == value
}

func (s step) exactItems(list *yamltree.Node) []int {
	return s.items(list, func(text string) bool { return text == s.value })
}

// items returns the indexes that the step selects, given the test of a value.
func (s step) items(list *yamltree.Node, test func(string) bool) (indexes []int) {
	for i, item := range list.Items() {
		if s.kind == byTest && s.key != "" {
			item = item.Get(s.key)
		}
		if s.kind == everyItem || s.kind == byIndex && i == s.index || s.kind == lastItem && i == list.Len()-1 ||
			s.kind == byTest && item.Kind() == yamltree.Scalar && test(item.Text()) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// appendItem adds the least item that the step selects.
func (s step) appendItem(list Match) Match {
	value := yamltree.Plain(s.value)
	match := list.child(value, yamltree.PathStep{Index: list.Node.Len()})
	match.Exact = match.Exact || s.pattern != nil && !s.pattern.MatchString(s.value)
	switch {
	case s.kind == byIndex:
		match.Created = true
	case s.key == "":
		match.AppendedTo = list.Node
	default:
		match.Node = yamltree.Map()
		match.Node.Add(s.key, value)
		match.Keys = append(slices.Clip(match.Keys), match.child(value, yamltree.PathStep{Key: s.key, Index: -1}))
	}
	list.Node.Append(match.Node)
	return match
}

func (m Match) child(n *yamltree.Node, s yamltree.PathStep) Match {
	return Match{Node: n, Path: append(slices.Clip(m.Path), s), Way: m.Way}
}

// own takes the node that is to be edited, which is a copy if the match was an alias.
func (m *Match) own(n *yamltree.Node) {
	m.Node, m.PastAlias = n, m.PastAlias || n != m.Node
}
