package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/resource"
)

// This file finds the definitions that lie beside the resources to be checked. Nobody has put those in an order.

// With returns a store that also has the kinds which the CRDs and XRDs among some resources define.
// Those win, as they would once they are applied, unless they disagree. A malformed one is left for its own check.
func (s *Store) With(resources []*resource.Resource) *Store {
	var found []definition
	for _, r := range resources {
		if !isDefinitionKind(r.Kind()) {
			continue
		}
		if d, defines, _ := definitionIn(r.Root, r.Position(), func() (*structpb.Struct, error) { return manifest.ObjectOf(r.Root) }); defines {
			found = append(found, d)
		}
	}
	both := *s
	both.kinds = maps.Clone(s.kinds)
	both.addUnordered(found)
	return &both
}

// FallBackOnFiles names files that are scanned for CRDs and XRDs once a kind is used that
// has not been added. They are not known to hold any, so one that cannot be read is passed over.
func (s *Store) FallBackOnFiles(list func() []string) {
	s.FallBackOn(sync.OnceValues(func() (*Store, error) {
		files, other := list(), &Store{}
		found := make([][]definition, len(files))
		_ = parallel.Each(len(files), func(i int) error {
			found[i], _ = scanFile(files[i])
			return nil
		})
		other.addUnordered(slices.Concat(found...))
		return other, nil
	}))
}

// addUnordered keeps the store's own definition of a kind on which those that are added disagree.
func (s *Store) addUnordered(found []definition) {
	byKind := map[groupKind][]definition{}
	for _, d := range found {
		byKind[d.groupKind] = append(byKind[d.groupKind], d)
	}
	for key, rivals := range byKind {
		own := s.kinds[key]
		s.set(key, sync.OnceValues(func() (*kind, error) {
			k, err := agreed(rivals)
			if err != nil && own != nil {
				return own()
			}
			return k, err
		}))
	}
}

// agreed returns the kind that all the readable definitions give.
func agreed(rivals []definition) (first *kind, firstErr error) {
	var position string
	for _, d := range rivals {
		switch k, err := d.load(); {
		case err != nil:
			firstErr = cmp.Or(firstErr, err)
		case first == nil:
			first, position = k, d.position
		case !proto.Equal(first.spec, k.spec):
			return nil, fmt.Errorf("%s and %s define %s differently; leave one out, or choose with --crds", position, d.position, d.kind)
		}
	}
	if first == nil {
		return nil, firstErr
	}
	return first, nil
}
