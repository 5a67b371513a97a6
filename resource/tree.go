package resource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/internal/base/ignore"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
)

const ignoreFileName = ".krmignore"

// Tree is a folder of resource files, with the packages in it.
type Tree struct {
	// Dir is the folder's absolute path, with symbolic links resolved.
	Dir string
	// Packages lists the folders that have a Kptfile, parents first. The root is ".".
	Packages []string
	// Resources are in the order of their files' names.
	Resources []*Resource
	// LeftAlone has "file:line" for each document that is not a resource.
	LeftAlone []string
	// Templates are the files of Helm charts that are not YAML until Helm has rendered them.
	Templates []string
	// Warnings say where what was read may not be what the user means, as with a repeated key.
	Warnings []string

	files map[string]*file
	// isFile is set if one file was read, and not its folder.
	isFile bool
	// rules are those of each package's .krmignore.
	rules map[string]ignore.Rules
}

// found is a file that the walk decided to read.
type found struct {
	*file
	pkg        string
	resources  []*Resource
	otherLines []int
	opaque     bool // it was not parsed
	inChart    bool // it is among the templates of a Helm chart
}

func (f *found) isTemplate() bool { return f.inChart && strings.Contains(f.text, "{{") }

// ReadTree reads each Kptfile, *.yaml, *.yml and *.json below a folder, except
// those that a package's .krmignore names. It never reads outside the folder.
// Given a file, it reads only that.
func ReadTree(ctx context.Context, dir string) (*Tree, error) {
	t, listed, err := list(dir)
	if err == nil {
		err = checkFinished(listed.staged)
	}
	if err != nil {
		return nil, err
	}
	files := listed.files
	shared := &budget{}
	err = parallel.Each(len(files), func(i int) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		files[i].budget = shared
		return t.read(files[i])
	})
	if err != nil {
		return nil, err
	}
	t.files = make(map[string]*file, len(files))
	for _, f := range files {
		if !f.opaque {
			t.files[f.name] = f.file
			t.Warnings = append(t.Warnings, f.warnings()...)
		}
		if f.isTemplate() {
			t.Templates = append(t.Templates, f.name)
		}
		t.Resources = append(t.Resources, f.resources...)
		for _, line := range f.otherLines {
			t.LeftAlone = append(t.LeftAlone, fmt.Sprintf("%s:%d", f.name, line))
		}
	}
	return t, nil
}

func (t *Tree) location(name string) string { return filepath.Join(t.Dir, filepath.FromSlash(name)) }

func relativeTo(pkg, name string) string {
	if pkg == "." {
		return name
	}
	return name[len(pkg)+1:]
}

// load reads a file, once it is sure that the file is an ordinary one inside the tree.
func (t *Tree) load(f *file) error {
	if f.target == "" {
		if _, err := os.Lstat(t.location(f.name)); err != nil { // as for most locks, and quicker than resolving
			return AtFile(f.name, err)
		}
		resolved, err := filepath.EvalSymlinks(t.location(f.name))
		if link, linkErr := os.Readlink(t.location(f.name)); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: it is a symbolic link to %s: %w", f.name, link, fs.ErrNotExist)
		}
		if err != nil {
			return AtFile(f.name, err)
		}
		target, err := filepath.Rel(t.Dir, resolved)
		if err != nil || !filepath.IsLocal(target) {
			return fmt.Errorf("%s: a symbolic link leads outside the package; copy the file in, or list it in %s", f.name, ignoreFileName)
		}
		if info, err := os.Stat(resolved); err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s: not a regular file; list it in %s", f.name, ignoreFileName)
		}
		f.target = filepath.ToSlash(target)
	}
	return f.load(t.location(f.target))
}

func (t *Tree) read(f *found) (err error) {
	if err := t.load(f.file); err != nil {
		return err
	}
	if isJSON(f.name) && !strings.Contains(f.text, "apiVersion") && (strings.Contains(f.text, "//") || strings.Contains(f.text, "/*")) {
		f.otherLines, f.opaque = []int{1}, true // an editor's settings, whose comments are not JSON
		return nil
	}
	if f.isTemplate() {
		f.opaque = true
		return nil
	}
	f.resources, f.otherLines, err = f.parse(f.pkg, relativeTo(f.pkg, f.name))
	if len(f.resources) == 1 && f.resources[0].isRunResults() {
		f.resources, f.opaque = nil, true
	}
	if err != nil && path.Base(f.name) != kpt.FileName {
		return fmt.Errorf("%w\n  if the file is not meant to hold resources, list it in %s", err, ignoreFileName)
	}
	return err
}

// ReadText returns the text of a file in the tree, or an error that is
// [fs.ErrNotExist] if there is none.
func (t *Tree) ReadText(name string) (string, error) {
	f := &file{name: name}
	err := t.load(f)
	return f.text, err
}

// Kptfile returns the Kptfile of a package that .krmignore keeps out of
// [Tree.Resources]. It can be edited and passed to [Tree.Changes] with them.
func (t *Tree) Kptfile(pkg string) (*Resource, error) {
	f := &found{file: &file{name: path.Join(pkg, kpt.FileName)}, pkg: pkg}
	if err := t.read(f); err != nil {
		return nil, err
	}
	if len(f.resources) != 1 {
		return nil, AtFile(f.name, errors.New("it must hold exactly one resource, of kind Kptfile"))
	}
	t.files[f.name] = f.file
	return f.resources[0], nil
}
