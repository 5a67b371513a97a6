package fieldpath

import (
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

// maxIndex bounds how far a write may grow an array. It is Crossplane's limit.
const maxIndex = 1024

// Set returns root with value at the path. Missing objects and arrays are
// created, and a short array is padded with nulls.
func (p Path) Set(root *structpb.Struct, value *structpb.Value) (*structpb.Struct, error) {
	if p.err != nil {
		return nil, p.err
	}
	if len(p.segments) == 0 {
		return root, nil
	}
	changed, err := p.set(structpb.NewStructValue(object.OrEmpty(root)), 0, value)
	return changed.GetStructValue(), err
}

// set takes a nil parent for one that is yet to be created.
func (p Path) set(parent *structpb.Value, depth int, value *structpb.Value) (*structpb.Value, error) {
	if depth == len(p.segments) {
		return value, nil
	}
	s := p.segments[depth]
	if s.isIndex {
		return p.setItem(parent, depth, value)
	}
	if parent != nil && parent.GetStructValue() == nil {
		return nil, p.wrongType(depth)
	}
	child, err := p.set(object.Field(parent.GetStructValue(), s.key), depth+1, value)
	if err != nil {
		return nil, err
	}
	return structpb.NewStructValue(object.With(parent.GetStructValue(), s.key, child)), nil
}

func (p Path) setItem(parent *structpb.Value, depth int, value *structpb.Value) (*structpb.Value, error) {
	index := p.segments[depth].index
	if index > maxIndex {
		return nil, fmt.Errorf("field path %q: index %d is over the limit of %d", p.text, index, maxIndex)
	}
	if parent != nil && parent.GetListValue() == nil {
		return nil, p.wrongType(depth)
	}
	old := parent.GetListValue().GetValues()
	items := make([]*structpb.Value, max(len(old), int(index)+1))
	for i := copy(items, old); i < len(items); i++ {
		items[i] = structpb.NewNullValue()
	}
	// A null item is padding and may be filled in, unlike a null field.
	existing := items[index]
	if object.IsNull(existing) {
		existing = nil
	}
	var err error
	if items[index], err = p.set(existing, depth+1, value); err != nil {
		return nil, err
	}
	return structpb.NewListValue(&structpb.ListValue{Values: items}), nil
}
