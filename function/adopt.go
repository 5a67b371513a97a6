package function

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// returnedItem is an item of a function's output, with its annotations taken off.
type returnedItem struct {
	root  *yamltree.Node
	place resource.Place
	// source is the input item that it was made from, if any. Of the items made
	// from one source, one succeeds it and the others are copies.
	source   *resource.Resource
	succeeds bool
	// reencoded is set if another program has decoded and encoded it.
	reencoded bool
}

// adopt turns the returned items into resources. A successor is the same
// *Resource as its source, which is how a pipeline knows what was replaced.
func (l *ResourceList) adopt(returned []returnedItem) ([]*resource.Resource, error) {
	l.findSources(returned)
	adopted := make([]*resource.Resource, len(returned))
	err := parallel.EachIfMany(len(returned), func(i int) error {
		item := returned[i]
		r := resource.New(item.root)
		if item.source != nil && item.reencoded {
			r = item.source.Reencoded(item.root)
		} else if item.source != nil {
			r = item.source.Revised(item.root)
		}
		if !item.succeeds {
			r.Package, r.Path, r.Index = "", "", resource.NoIndex
		}
		if err := l.move(r, item); err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		adopted[i] = r
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, item := range returned {
		if item.succeeds {
			*item.source, adopted[i] = *adopted[i], item.source
		}
	}
	return adopted, nil
}

// findSources tries the surest evidence first, since functions drop and copy annotations.
func (l *ResourceList) findSources(returned []returnedItem) {
	succeeded := make(map[*resource.Resource]bool, len(l.Items))
	claim := func(find func(*returnedItem) *resource.Resource) {
		for i := range returned {
			item := &returned[i]
			if item.succeeds {
				continue
			}
			if source := find(item); source != nil && !succeeded[source] {
				item.source, item.succeeds, succeeded[source] = source, true, true
			}
		}
	}
	for i := range returned {
		if id, err := strconv.Atoi(returned[i].place.ID); err == nil && id >= 1 && id <= len(l.Items) {
			returned[i].source = l.Items[id-1]
		}
	}
	claim(func(item *returnedItem) *resource.Resource {
		if item.source != nil && identityOf(item.source) == item.identity() {
			return item.source
		}
		return nil
	})
	claim(func(item *returnedItem) *resource.Resource { return item.source })
	if len(succeeded) == len(l.Items) {
		return
	}
	byPlace, byIdentity := map[place]*resource.Resource{}, map[identity]*resource.Resource{}
	for _, r := range l.Items {
		if !succeeded[r] {
			addUnique(byPlace, place{"", r.Path, strconv.Itoa(r.Index)}, r)
			if dir := l.packageDir(r); dir != "" {
				addUnique(byPlace, place{dir, r.Path, strconv.Itoa(r.Index)}, r)
			}
			addUnique(byIdentity, identityOf(r), r)
		}
	}
	claim(func(item *returnedItem) *resource.Resource { return byIdentity[item.identity()] })
	claim(func(item *returnedItem) *resource.Resource {
		return byPlace[place{item.place.Package, item.place.Path.Value(), item.place.Index.Value()}]
	})
	claim(l.namesakesInOrder(returned, succeeded))
}

// namesakesInOrder pairs off resources that only their order tells apart, such as
// the same ConfigMap in two packages, if as many of them came back as were sent.
func (l *ResourceList) namesakesInOrder(returned []returnedItem, succeeded map[*resource.Resource]bool) func(*returnedItem) *resource.Resource {
	sent, back := map[identity][]*resource.Resource{}, map[identity]int{}
	for _, r := range l.Items {
		if id := identityOf(r); !succeeded[r] {
			sent[id] = append(sent[id], r)
		}
	}
	for _, item := range returned {
		if !item.succeeds {
			back[item.identity()]++
		}
	}
	return func(item *returnedItem) *resource.Resource {
		id := item.identity()
		left := sent[id]
		if len(left) != back[id] {
			return nil
		}
		sent[id], back[id] = left[1:], back[id]-1
		return left[0]
	}
}

type place struct{ packageDir, path, index string }

func (item returnedItem) identity() identity { return identityOf(resource.New(item.root)) }

type identity struct{ group, kind, namespace, name string }

func identityOf(r *resource.Resource) identity {
	group, _ := r.GroupVersion()
	return identity{group, r.Kind(), r.Namespace(), r.NameOrPrefix()}
}

// addUnique maps a key that is met twice to nil.
func addUnique[K comparable](index map[K]*resource.Resource, key K, r *resource.Resource) {
	if _, taken := index[key]; taken {
		r = nil
	}
	index[key] = r
}

// move puts r where the item's annotations say.
func (l *ResourceList) move(r *resource.Resource, item returnedItem) error {
	var sentPath, sentIndex string
	if item.source != nil {
		sentPath, sentIndex = item.source.Path, strconv.Itoa(item.source.Index)
	}
	path, pathErr := item.place.Path.Since(sentPath)
	index, indexErr := item.place.Index.Since(sentIndex)
	if err := cmp.Or(pathErr, indexErr); err != nil {
		return err
	}
	if path != "" && path != r.Path {
		r.Path, r.Index = path, resource.NoIndex
	}
	if index != "" {
		number, err := strconv.Atoi(index)
		if err != nil || number < 0 {
			return fmt.Errorf("the index annotation %q is not a number from 0 up", index)
		}
		r.Index = number
	}
	if l.Dir != "" && item.place.Package != "" {
		dir, err := filepath.Rel(l.Dir, item.place.Package)
		if err != nil || !filepath.IsLocal(dir) {
			return fmt.Errorf("the package-path annotation %q is outside the package", item.place.Package)
		}
		r.Package = filepath.ToSlash(dir)
	}
	return nil
}
