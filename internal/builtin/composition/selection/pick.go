package selection

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// Pick checks the answer to a query and returns the resources to use, in order.
// Only a reference can be optional.
func (q *Query) Pick(answer *fnv1.Resources, optional bool) ([]*structpb.Struct, error) {
	found := make([]*structpb.Struct, len(answer.GetItems()))
	for i, item := range answer.GetItems() {
		found[i] = object.OrEmpty(item.GetResource())
	}
	switch {
	case q.Selector != nil:
		return q.sortAndLimit(found)
	case q.Reference == nil:
	case len(found) > 1:
		return nil, fmt.Errorf("found %d of %s %s %q, want one", len(found), q.APIVersion, q.Kind, q.Reference.Name)
	case len(found) == 0 && !optional:
		return nil, fmt.Errorf("required %s %s %q not found", q.APIVersion, q.Kind, q.Reference.Name)
	}
	return found, nil
}

func (q *Query) sortAndLimit(found []*structpb.Struct) ([]*structpb.Struct, error) {
	count := uint64(len(found))
	if least := q.Selector.MinMatch; least != nil && count < *least {
		return nil, fmt.Errorf("the selector matches %d of %s %s, but minMatch is %d", count, q.APIVersion, q.Kind, *least)
	}
	if err := sortBy(q.sortPath, found); err != nil {
		return nil, fmt.Errorf("cannot sort by %s: %w", q.sortPath, err)
	}
	if most := q.Selector.MaxMatch; most != nil && count > *most {
		return found[:*most], nil
	}
	return found, nil
}

// sortBy orders resources by a string or a number. A missing one counts as "" or 0.
func sortBy(path fieldpath.Path, resources []*structpb.Struct) error {
	keys := make(map[*structpb.Struct]*structpb.Value, len(resources))
	var keyType string
	for _, resource := range resources {
		key, err := path.Get(resource)
		if err != nil && !errors.Is(err, fieldpath.ErrNotFound) {
			return err
		}
		if object.IsNull(key) {
			continue
		}
		if keyType != "" && keyType != object.TypeOf(key) {
			return fmt.Errorf("it is %s in one resource and %s in another", keyType, object.TypeOf(key))
		}
		keys[resource], keyType = key, object.TypeOf(key)
	}
	if keyType == "" || len(resources) < 2 {
		return nil
	}
	if keyType != "a string" && keyType != "a number" {
		return fmt.Errorf("it is %s, not a string or a number", keyType)
	}
	// Not a stable sort, so that ties fall as they do in the releases.
	slices.SortFunc(resources, func(a, b *structpb.Struct) int {
		return cmp.Or(
			cmp.Compare(keys[a].GetStringValue(), keys[b].GetStringValue()),
			cmp.Compare(keys[a].GetNumberValue(), keys[b].GetNumberValue()),
		)
	})
	return nil
}
