package resource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
)

// Change is a file whose text is to be different.
type Change struct {
	// Name is relative to the tree, with forward slashes.
	Name             string
	Before, After    string
	Created, Deleted bool
	// Overwritten names the resources that are lost because the file was not read
	// with the tree, so that no function could keep them.
	Overwritten []string

	file *file
}

// Changes returns what must change, in order of name, for the tree to hold these
// resources in place of those it was read with. A file that is left with no
// resource is deleted, unless it holds other data.
func (t *Tree) Changes(resources []*Resource) ([]Change, error) {
	groups := groupByFile(resources)
	for name, f := range t.files {
		if groups[name] == nil && !f.withheld && slices.Contains(f.holdsResources, true) {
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
			return f, nil
		}
		return t.unread(name)
	})
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Before == c.After })
	return withoutLinkedTwins(changes)
}

func assembleAll(groups map[string][]*Resource, fileNamed func(string) (*file, error)) ([]Change, error) {
	names := slices.Sorted(maps.Keys(groups))
	changes := make([]Change, len(names))
	return changes, parallel.Each(len(names), func(i int) error {
		name := names[i]
		if err := CheckPath(name); err != nil {
			return err
		}
		f, err := fileNamed(name)
		if err != nil {
			return err
		}
		change := Change{Name: name, Before: f.text, Created: f.info == nil, Overwritten: f.overwrittenBy(groups[name]), file: f}
		if change.Deleted = len(groups[name]) == 0 && !f.holdsOtherData(); !change.Deleted {
			if change.After, err = f.assemble(groups[name]); err != nil {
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
	if strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("the path %q has a control character", name)
	}
	for element := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(element, ".git") || element == filetx.StagingDir {
			return fmt.Errorf("the path %q is inside %s, which is not part of the package", name, element)
		}
	}
	return nil
}

// unread returns the file to write to where the tree read none. One that exists,
// say because it is ignored, may be replaced only if it holds nothing but resources.
func (t *Tree) unread(name string) (*file, error) {
	if err := filetx.CheckParents(t.Dir, name); err != nil {
		return nil, err
	}
	f := &file{name: name}
	if _, err := os.Lstat(t.location(name)); errors.Is(err, fs.ErrNotExist) {
		f.target = name
		return f, nil
	}
	if err := t.load(f); err != nil {
		return nil, err
	}
	resources, others, err := f.parse(".", name)
	if err != nil || len(others) > 0 || len(resources) == 0 {
		return nil, fmt.Errorf("%s: a function wrote a resource to this file, which holds something else", name)
	}
	f.unseen = resources
	return f, nil
}

func (f *file) overwrittenBy(resources []*Resource) (names []string) {
	if len(f.unseen) == 0 {
		return nil
	}
	written := make(map[string]bool, len(resources))
	for _, r := range resources {
		written[r.String()] = true
	}
	for _, r := range f.unseen {
		if !written[r.String()] {
			names = append(names, r.String())
		}
	}
	return names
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
		writes[i] = filetx.Write{Name: c.target(), Expected: c.file.info, Delete: c.Deleted}
		if !c.Deleted {
			writes[i].Data = c.file.encoding.encode(c.After)
		}
	}
	return filetx.Commit(ctx, t.Dir, writes)
}

// WriteNew writes resources into a folder that does not exist yet, each to its
// file. A resource that was read from a file keeps that file's form.
func WriteNew(ctx context.Context, dir string, resources []*Resource) error {
	groups := groupByFile(resources)
	changes, err := assembleAll(groups, func(name string) (*file, error) {
		for _, r := range groups[name] {
			if r.origin != nil && r.origin.file.name == name {
				return r.origin.file, nil
			}
		}
		return &file{name: name}, nil
	})
	if err != nil {
		return err
	}
	writes := make([]filetx.Write, len(changes))
	for i, c := range changes {
		writes[i] = filetx.Write{Name: c.Name, Data: c.file.encoding.encode(c.After), Expected: c.file.info}
	}
	return filetx.CreateDir(ctx, dir, writes)
}
