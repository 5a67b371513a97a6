// Package dotpath finds fields by kustomize's dotted paths, such as
// spec.containers.[name=web].ports.0.containerPort.
package dotpath

import (
	"fmt"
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
	// Multiple paths name many. [key=value] is every item in which the regular
	// expression is found, "*" is every item, and an index may append one.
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
	kind  stepKind
	key   string // of a mapping, or the one tested in each item
	index int
	value string
	test  func(string) bool
}

// Path is a parsed path.
type Path struct {
	steps   []step
	dialect Dialect
}

// Match is a field that a path names.
type Match struct {
	Node *yamltree.Node
	Path []yamltree.PathStep
	// Created is set if the field was missing, in which case Node is null.
	Created bool
}

// Parse reads the parts of a path, as [Split] returns them.
func Parse(parts []string, dialect Dialect) (Path, error) {
	path := Path{make([]step, len(parts)), dialect}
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
	s := step{kind: byTest, key: key, value: value, test: func(text string) bool { return text == value }}
	if dialect == Multiple {
		pattern, err := regexp.Compile(value)
		if err != nil {
			return step{}, fmt.Errorf("%s: %w", part, err)
		}
		s.test = pattern.MatchString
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

// Find returns the fields that the path names. A null ends the search even when creating.
func (p Path) Find(root *yamltree.Node, access Access) ([]Match, error) {
	matches := []Match{{Node: root}}
	for _, s := range p.steps {
		var next []Match
		for _, at := range matches {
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
	case at.Node.IsNull():
		return nil, nil
	case at.Node.Kind() != want.Kind():
		return nil, fmt.Errorf("is %s, not %s", at.Node.Kind(), want.Kind())
	}
	if s.kind == byKey {
		return followKey(at, s.key, access), nil
	}
	return p.followItems(at, s, access)
}

func followKey(at Match, key string, access Access) []Match {
	match := at.child(at.Node.Get(key), yamltree.PathStep{Key: key, Index: -1})
	switch {
	case match.Node == nil && access != Create:
		return nil
	case match.Node == nil:
		match.Node, match.Created = yamltree.Null(), true
		at.Node.Add(key, match.Node)
	case access != Read:
		match.Node = at.Node.Edit(key)
	}
	return []Match{match}
}

func (p Path) followItems(at Match, s step, access Access) ([]Match, error) {
	var matches []Match
	length := at.Node.Len()
	for i, item := range at.Node.Items() {
		if !s.selects(i, length, item) {
			continue
		}
		if access != Read {
			item = at.Node.EditItem(i)
		}
		if matches = append(matches, at.child(item, yamltree.PathStep{Index: i})); p.dialect == Single {
			break
		}
	}
	indexed := s.kind == byIndex && p.dialect == Multiple
	switch {
	case len(matches) > 0:
		return matches, nil
	case access == Create && (s.kind == byTest || indexed && s.index == length):
		match := at.child(s.newItem(), yamltree.PathStep{Index: length})
		match.Created = indexed
		at.Node.Append(match.Node)
		return []Match{match}, nil
	case indexed:
		return nil, fmt.Errorf("has no item %d", s.index)
	}
	return nil, nil
}

func (s step) selects(i, length int, item *yamltree.Node) bool {
	switch s.kind {
	case byIndex:
		return i == s.index
	case lastItem:
		return i == length-1
	case byTest:
		if s.key != "" {
			item = item.Get(s.key)
		}
		return item.Kind() == yamltree.Scalar && s.test(item.Text())
	default:
		return true
	}
}

// newItem returns the least item that the step selects.
func (s step) newItem() *yamltree.Node {
	if s.key == "" {
		return yamltree.Plain(s.value)
	}
	item := yamltree.Map()
	item.Add(s.key, yamltree.Plain(s.value))
	return item
}

func (m Match) child(n *yamltree.Node, s yamltree.PathStep) Match {
	return Match{Node: n, Path: append(slices.Clip(m.Path), s)}
}
