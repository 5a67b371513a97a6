package fieldpath

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

const wildcard = "*"

var (
	// ErrNotFound means that a path leads past what exists.
	ErrNotFound = errors.New("not found")
	// ErrNull is the ErrNotFound of a path that leads through a null.
	ErrNull = fmt.Errorf("is null, so its fields are %w", ErrNotFound)

	errNotObject = errors.New("is not an object")
	errNotArray  = errors.New("is not an array")
)

// pathError is formatted only on demand, as most are for optional fields.
type pathError struct {
	path  Path
	depth int
	cause error
}

func (e *pathError) Error() string { return e.path.prefix(e.depth) + " " + e.cause.Error() }
func (e *pathError) Unwrap() error { return e.cause }

// Get returns the value at the path.
func (p Path) Get(root *structpb.Struct) (*structpb.Value, error) {
	if p.err != nil {
		return nil, p.err
	}
	if len(p.segments) == 0 {
		return structpb.NewNullValue(), nil
	}
	value := structpb.NewStructValue(root)
	for depth := range p.segments {
		var err error
		if value, err = p.child(value, depth); err != nil {
			return nil, err
		}
	}
	return value, nil
}

// child follows one segment.
func (p Path) child(parent *structpb.Value, depth int) (*structpb.Value, error) {
	s := p.segments[depth]
	switch kind := parent.GetKind().(type) {
	case *structpb.Value_ListValue:
		if !s.isIndex {
			break
		}
		if items := kind.ListValue.GetValues(); s.index < int64(len(items)) {
			return items[s.index], nil
		}
		return nil, &pathError{p, depth + 1, ErrNotFound}
	case *structpb.Value_StructValue:
		if s.isIndex {
			break
		}
		if value, ok := kind.StructValue.GetFields()[s.key]; ok {
			return value, nil
		}
		return nil, &pathError{p, depth + 1, ErrNotFound}
	}
	if !s.isIndex && object.IsNull(parent) {
		return nil, &pathError{p, depth, ErrNull}
	}
	return nil, p.wrongType(depth)
}

func (p Path) wrongType(depth int) error {
	if p.segments[depth].isIndex {
		return &pathError{p, depth, errNotArray}
	}
	return &pathError{p, depth, errNotObject}
}

// Expand replaces each * with every index or key that is there, and returns the
// resulting paths whose last field exists.
func (p Path) Expand(root *structpb.Struct) ([]Path, error) {
	if p.err != nil {
		return nil, p.err
	}
	return p.expand(structpb.NewStructValue(root), 0)
}

func (p Path) expand(value *structpb.Value, depth int) ([]Path, error) {
	if depth == len(p.segments) {
		return []Path{p}, nil
	}
	if p.segments[depth].key != wildcard {
		return p.expandChild(value, depth)
	}
	var choices []segment
	switch {
	case value.GetListValue() != nil:
		for i := range value.GetListValue().GetValues() {
			choices = append(choices, segment{index: int64(i), isIndex: true})
		}
	case value.GetStructValue() != nil:
		for _, key := range slices.Sorted(maps.Keys(value.GetStructValue().GetFields())) {
			choices = append(choices, segment{key: key})
		}
	case object.IsNull(value):
		return nil, &pathError{p, depth, ErrNull}
	default:
		return nil, &pathError{p, depth, errNotArray}
	}
	var all []Path
	for _, choice := range choices {
		chosen := Path{text: p.text, segments: slices.Clone(p.segments)}
		chosen.segments[depth] = choice
		paths, err := chosen.expandChild(value, depth)
		if err != nil {
			return nil, err
		}
		all = append(all, paths...)
	}
	return all, nil
}

func (p Path) expandChild(parent *structpb.Value, depth int) ([]Path, error) {
	child, err := p.child(parent, depth)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return p.expand(child, depth+1)
}
