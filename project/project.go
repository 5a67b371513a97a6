// Package project is a function's source on disk: creating, opening, running and invoking it.
package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// ErrNoProject is the error for a folder that has no func.yaml.
var ErrNoProject = errors.New("has no " + funcyaml.FileName)

// Project is a folder with a func.yaml.
type Project struct {
	// Dir is absolute.
	Dir string
	funcyaml.File
	// Uploaded says that Dir holds what [Project.BuildFiles] chose on another machine,
	// where git knew which of the files that a .gitignore lists are tracked.
	Uploaded bool

	// saved is File as it was last read or written.
	saved   *yamltree.Node
	unknown error
}

// Open reads the project in a folder, and checks it. A file of an older
// specVersion is read as the current one, and is not changed.
func Open(dir string) (*Project, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if paths.IsFile(absolute) {
		return nil, fmt.Errorf("%s is a file, but a project is the folder that has a %s", dir, funcyaml.FileName)
	}
	name := filepath.Join(dir, funcyaml.FileName)
	text, err := resource.ReadText(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s %w", absolute, ErrNoProject)
	} else if err != nil {
		return nil, err
	}
	s, err := parse(text)
	if err != nil {
		return nil, resource.AtFile(name, err)
	}
	if err := validate(&s.file, name, s.root); err != nil {
		return nil, err
	}
	p := &Project{Dir: absolute, File: s.file}
	if err := unknownSetting(s.root); err != nil {
		p.unknown = resource.AtFile(name, err)
	}
	p.saved, err = yamltree.FromValue(p.File)
	return p, err
}

// Save writes the fields that have changed since [Open] into func.yaml, as it is
// now. Comments, layout and unknown keys stay. If nothing has changed it writes nothing,
// and otherwise it also brings an older file up to the current specVersion.
func (p *Project) Save() error {
	wanted, err := yamltree.FromValue(p.File)
	if err != nil || p.saved != nil && yamltree.Equal(p.saved, wanted) {
		return err
	}
	if err := validate(&p.File, funcyaml.FileName, nil); err != nil {
		return err
	}
	name := filepath.Join(p.Dir, funcyaml.FileName)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	before, err := os.ReadFile(name)
	after := yamltree.Encode(wanted)
	if err == nil {
		after, err = edit(before, p.saved, wanted)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return resource.AtFile(name, err)
	}
	if !bytes.Equal(before, after) {
		if err := filetx.WriteFile(name, after); err != nil {
			return err
		}
	}
	p.saved = wanted
	return nil
}

// stored is the text of a func.yaml, and what it holds in the current specVersion.
type stored struct {
	documents []*yamltree.Document
	// main is the document with the value, and root its migrated tree.
	main *yamltree.Document
	root *yamltree.Node
	file funcyaml.File
}

func parse(text string) (s stored, err error) {
	if s.documents, err = yamltree.Parse(text); err != nil {
		return s, err
	}
	for _, document := range s.documents {
		if document.Root.IsNull() {
			continue
		}
		if s.main != nil {
			return s, &yamltree.Error{Line: document.Root.Line(), Message: "a second document starts here, but the file describes one function"}
		}
		s.main, s.root = document, document.Root
	}
	if s.root.Kind() != yamltree.Mapping {
		return s, errors.New("want a mapping with at least name and runtime")
	}
	if err := cmp.Or(repeatedKey(s.root), migrate(s.root)); err != nil {
		return s, err
	}
	return s, s.root.Decode(&s.file)
}

// repeatedKey refuses a key that is given twice, since an edit would reach only one of them.
func repeatedKey(root *yamltree.Node) (err error) {
	root.Walk(func(_ []yamltree.PathStep, n *yamltree.Node) bool {
		if repeats := n.Repeats(); len(repeats) > 0 && err == nil {
			err = &yamltree.Error{Line: repeats[0].Line, Message: repeats[0].Key + " is given twice"}
		}
		return err == nil
	})
	return err
}
