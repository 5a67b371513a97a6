package patchandtransform

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"dario.cat/mergo"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// mergePolicy is a policy.toFieldPath. The zero policy replaces.
type mergePolicy struct {
	merges, force, appends bool
	// integers reads the source's whole numbers as integers, whatever they were.
	// An integer is never the duplicate of a float.
	integers bool
	// ignored says why the release replaces although it was asked to merge.
	ignored string
	fault   error
}

// write returns target's fields with value written at path.
func (m mergePolicy) write(target content, path fieldpath.Path, value *structpb.Value, numbers object.Numbers) (*structpb.Struct, error) {
	if m.fault != nil {
		return nil, m.fault
	}
	if !m.merges || object.IsNull(value) {
		return path.Set(target.fields, value)
	}
	old, err := path.Get(target.fields)
	if err != nil && !errors.Is(err, fieldpath.ErrNotFound) {
		return nil, err
	}
	if m.integers {
		numbers = object.Integers
	}
	if !object.IsNull(old) {
		if value, err = m.combine(object.ToGo(old, target.numbers), object.ToGo(value, numbers)); err != nil {
			return nil, err
		}
	}
	return path.Set(target.fields, value)
}

// combine uses the library that the releases use, since they inherit its many
// rules for empty values and for mixed types.
func (m mergePolicy) combine(old, added any) (*structpb.Value, error) {
	var options []func(*mergo.Config)
	if m.force {
		options = append(options, mergo.WithOverride)
	}
	if m.appends {
		options = append(options, mergo.WithAppendSlice)
		added = withoutItemsOf(old, added)
	}
	// mergo merges only maps, so each side goes into one.
	holder := map[string]any{"": old}
	if err := mergo.Merge(&holder, map[string]any{"": added}, options...); err != nil {
		return nil, fmt.Errorf("cannot merge: %w", err)
	}
	return object.FromGo(holder[""])
}

// withoutItemsOf drops what an array already has. Arrays further in keep their duplicates.
func withoutItemsOf(old, added any) any {
	present, oldIsArray := old.([]any)
	items, addedIsArray := added.([]any)
	if !oldIsArray || !addedIsArray {
		return added
	}
	var fresh []any
	for _, item := range items {
		if !slices.ContainsFunc(present, func(other any) bool { return reflect.DeepEqual(item, other) }) {
			fresh = append(fresh, item)
		}
	}
	return fresh
}
