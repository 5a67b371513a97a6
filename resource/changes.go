package resource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Change is a file whose text is to be different.
type Change struct {
	// Name is relative to the tree, with forward slashes.
	Name             string
	Before, After    string
	Created, Deleted bool

	file *file
	// like is the file whose mode a new one takes, if its resources have moved.
	like string
}

// Changes returns what must change, in order of name, for the tree to hold these
// resources in place of those it was read with. A file that is left with no
// resource is deleted, unless it is a Kptfile or holds other data or comments.
func (t *Tree) Changes(resources []*Resource) ([]Change, error) {
	groups := groupByFile(resources)
	for name, f := range t.files {
		if groups[name] == nil && path.Base(name) != kpt.FileName && slices.Contains(f.holdsResources, true) {
			groups[name] = nil
		}
	}
	return t.changes(groups)
}

// ChangesWithin is like [Tree.Changes], but leaves alone each file that none of the resources is in.
func (t *Tree) ChangesWithin(resources []*Resource) ([]Change, error) {
	return t.changes(groupByFile(resources))
}

func groupByFile(resources []*Resource) map[string][]*Resource {
	groups := map[string][]*Resource{}
	for _, r := range resources {
		name := r.File()
		groups[name] = append(groups[name], r)
	}
	return groups
}

func (t *Tree) changes(groups map[string][]*Resource) ([]Change, error) {
	changes, err := assembleAll(groups, func(name string) (*file, error) {
		if f := t.files[name]; f != nil {
			if path.Base(name) == kpt.FileName && !slices.ContainsFunc(groups[name], (*Resource).IsKptfile) && f.holdsKptfile() {
				return nil, fmt.Errorf("%s: a function put %s in the place of the package's Kptfile", name, groups[name][0])
			}
			return f, nil
		}
		return t.unread(name)
	})
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Before == c.After })
	for i, c := range changes {
		if source := mostPrivateSource(groups[c.Name]); c.Created && source != nil && t.files[source.name] == source {
			changes[i].like = t.location(source.target)
		}
	}
	return withoutLinkedTwins(changes)
}

func assembleAll(groups map[string][]*Resource, fileNamed func(string) (*file, error)) ([]Change, error) {
	names := slices.Sorted(maps.Keys(groups))
	changes := make([]Change, len(names))
	isGone := func(f *file) bool {
		group, listed := groups[f.name]
		return listed && len(group) == 0 && !f.holdsOtherData()
	}
	return changes, parallel.Each(len(names), func(i int) error {
		name := names[i]
		if err := CheckPath(name); err != nil {
			return err
		}
		f, err := fileNamed(name)
		if err != nil {
			return err
		}
		if f.info == nil && strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("cannot create %q: its name has a control character", name)
		}
		change := Change{Name: name, Before: f.text, Created: f.info == nil, file: f}
		if change.Deleted = isGone(f); !change.Deleted {
			if change.After, err = f.assemble(groups[name], isGone); err != nil {
				return AtFile(name, err)
			}
		}
		changes[i] = change
		return nil
	})
}

// CheckPath refuses a path, with forward slashes, that no resource may be written to.
func CheckPath(name string) error {
	if name == "." || !filepath.IsLocal(filepath.FromSlash(name)) {
		return fmt.Errorf("the path %q is outside the package", name)
	}
	for element := range strings.SplitSeq(name, "/") {
		if isNoPartOfAPackage(element) {
			return fmt.Errorf("the path %q is inside %s, which is not part of the package", name, element)
		}
	}
	return nil
}

// unread returns the file to write to where the tree read none. What is there
// already was not given to the functions, so none of them may replace it.
func (t *Tree) unread(name string) (*file, error) {
	if err := filetx.CheckParents(t.Dir, name); err != nil {
		return nil, err
	}
	if t.isHidden(name) {
		return nil, fmt.Errorf("%s: a function wrote a resource to this file, which %s hides from it; give the resource another path, or take the file out of %[2]s", name, ignoreFileName)
	}
	if _, err := os.Lstat(t.location(name)); !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: a function wrote a resource to this file, which holds something that the function was not given", name)
	}
	return &file{name: name, target: name}, nil
}

// mostPrivateSource returns, of the files that resources were read from, the one that the fewest may read.
func mostPrivateSource(resources []*Resource) (source *file) {
	for _, r := range resources {
		if r.origin == nil || r.origin.file.info == nil {
			continue
		}
		if f := r.origin.file; source == nil || f.info.Mode()&0o077 < source.info.Mode()&0o077 {
			source = f
		}
	}
	return source
}

func (f *file) holdsKptfile() bool {
	return slices.ContainsFunc(f.docs, func(doc *yamltree.Document) bool { return doc.Root.Get("kind").Text() == kpt.Kind })
}

// withoutLinkedTwins keeps one change for a file that was also read through a symbolic link.
func withoutLinkedTwins(changes []Change) (kept []Change, err error) {
	byTarget := make(map[string]Change, len(changes))
	for _, c := range changes {
		twin, seen := byTarget[c.target()]
		if seen && twin.After != c.After {
			return nil, fmt.Errorf("%s and %s are one file, but were changed in different ways", twin.Name, c.Name)
		}
		if !seen {
			byTarget[c.target()], kept = c, append(kept, c)
		}
	}
	return kept, nil
}

// target is the file that is written: a link is edited through, but deleted itself.
func (c Change) target() string {
	if c.Deleted {
		return c.Name
	}
	return c.file.target
}

// Apply makes all of the changes or none. It fails if one of the files has been
// modified since it was read.
func (t *Tree) Apply(ctx context.Context, changes []Change) error {
	writes := make([]filetx.Write, len(changes))
	for i, c := range changes {
		if err := CheckPath(c.target()); err != nil {
			return err
		}
		writes[i] = filetx.Write{Name: c.target(), Expected: c.file.info, Delete: c.Deleted, Like: c.like}
		if !c.Deleted {
			writes[i].Data = c.file.encoding.encode(c.After)
		}
	}
	return filetx.Commit(ctx, t.Dir, writes)
}
