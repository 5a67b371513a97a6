package resource

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/base/filetx"
)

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
		writes[i] = filetx.Write{Name: c.Name, Data: c.file.encoding.encode(c.After)}
	}
	return filetx.CreateDir(ctx, dir, writes)
}

// CopyTo writes the whole tree, as it would be with these resources, into a folder that
// does not exist yet. The files that hold no resources are copied.
func (t *Tree) CopyTo(ctx context.Context, dir string, resources []*Resource) error {
	changes, err := t.Changes(resources)
	if err != nil {
		return err
	}
	var writes []filetx.Write
	settled := map[string]bool{}
	for _, c := range changes {
		name := c.target()
		settled[name] = true
		if c.Deleted {
			continue
		}
		w := filetx.Write{Name: name, Data: c.file.encoding.encode(c.After), Like: c.like}
		if !c.Created {
			w.Like = t.location(c.target())
		}
		writes = append(writes, w)
	}
	others, err := t.everyName()
	if err != nil {
		return err
	}
	for _, name := range others {
		if !settled[name] {
			writes = append(writes, filetx.Write{Name: name, Like: t.location(name), Copy: true})
		}
	}
	return filetx.CreateDir(ctx, dir, writes)
}

// everyName lists the tree's files, links and folders, whether or not they are read.
func (t *Tree) everyName() (names []string, err error) {
	if t.isFile {
		for name := range t.files {
			names = append(names, name)
		}
		return names, nil
	}
	err = fs.WalkDir(os.DirFS(t.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return AtFile(filepath.Join(t.Dir, name), err)
		case isNoPartOfAPackage(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case name != "." && !isNoPartOfAPackage(entry.Name()) && entry.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0:
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
