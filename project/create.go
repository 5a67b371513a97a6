package project

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/templates"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object/format"
)

const gitIgnoreFile = ".gitignore"

// CreateOptions say what [Create] makes.
type CreateOptions struct {
	// Dir must be absent, or have only hidden files, such as .git.
	Dir string
	// Name is by default that of the folder.
	Name     string
	Language string
	// Template is by default http.
	Template string
	// Repository replaces the built-in templates. It is a folder or a git URL,
	// perhaps with "#" and a branch, tag or commit.
	Repository string
}

// Create writes a new project. It overwrites nothing, and leaves nothing if it fails.
func Create(ctx context.Context, o CreateOptions) (*Project, error) {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	f := funcyaml.File{
		SpecVersion: funcyaml.SpecVersion, Name: cmp.Or(o.Name, filepath.Base(dir)), Runtime: o.Language,
		Created: time.Now().UTC().Format(time.RFC3339),
	}
	if len(validation.IsDNS1035Label(f.Name)) > 0 {
		err := fmt.Errorf("%q cannot be a function's name: use up to 63 lower-case letters, digits and inner dashes, with a letter first", f.Name)
		if o.Name == "" {
			err = fmt.Errorf("%w; --name gives one that is not the folder's", err)
		}
		return nil, err
	}
	if err := checkVacant(dir); err != nil {
		return nil, err
	}
	files, err := instantiate(ctx, o.Repository, cmp.Or(o.Template, "http"), &f)
	if err != nil {
		return nil, err
	}
	if err := validate(&f, "the template's "+manifestFile, nil); err != nil {
		return nil, err
	}
	text, err := format.Encode(f)
	if err != nil {
		return nil, err
	}
	files = append(ignoringState(files), templates.File{Path: funcyaml.FileName, Data: text, Mode: 0o644})
	if err := place(ctx, dir, files); err != nil {
		return nil, fmt.Errorf("cannot create %s: %w", dir, err)
	}
	return Open(dir)
}

func checkVacant(dir string) error {
	entries, err := os.ReadDir(dir)
	switch visible := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] != '.' }); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case paths.Lexists(filepath.Join(dir, funcyaml.FileName)):
		return fmt.Errorf("%s has a function already", dir)
	case visible >= 0:
		return fmt.Errorf("%s is not empty: it has %s; choose a new folder", dir, entries[visible].Name())
	}
	return err
}

// ignoringState makes git ignore .func.
func ignoringState(files []templates.File) []templates.File {
	i := slices.IndexFunc(files, func(f templates.File) bool { return f.Path == gitIgnoreFile })
	if i < 0 {
		i, files = len(files), append(files, templates.File{Path: gitIgnoreFile, Mode: 0o644})
	}
	files[i].Data = withLines(files[i].Data, []byte("/"+stateDir+"/\n"))
	return files
}

// withLines adds to a text the lines that it lacks.
func withLines(text, more []byte) []byte {
	has := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		has[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(string(more)) {
		if has[strings.TrimSpace(line)] {
			continue
		}
		if len(text) > 0 && text[len(text)-1] != '\n' {
			text = append(text, '\n')
		}
		text = append(text, line...)
	}
	return text
}

// place writes the files to a staging folder, and then renames them into dir.
func place(ctx context.Context, dir string, files []templates.File) error {
	// Staging is in the nearest folder that exists, and holds those that are missing.
	parent, missing := dir, ""
	for !paths.Lexists(parent) && parent != filepath.Dir(parent) {
		parent, missing = filepath.Dir(parent), filepath.Join(filepath.Base(parent), missing)
	}
	staging := filepath.Join(parent, ".fnpipe-"+rand.Text()[:10])
	defer os.RemoveAll(staging)
	for _, file := range files {
		name := filepath.Join(staging, missing, filepath.FromSlash(file.Path))
		if err := cmp.Or(context.Cause(ctx), os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, file.Data, file.Mode)); err != nil {
			return err
		}
	}
	return moveEntries(staging, parent)
}

// moveEntries moves all that is in a folder into another, or nothing. A .gitignore is merged.
func moveEntries(from, to string) (err error) {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	var moved []string
	defer func() {
		for _, name := range moved {
			if err != nil {
				_ = os.RemoveAll(name)
			}
		}
	}()
	for _, entry := range entries {
		switch name := filepath.Join(to, entry.Name()); {
		case !paths.Lexists(name):
			if err := os.Rename(filepath.Join(from, entry.Name()), name); err != nil {
				return err
			}
			moved = append(moved, name)
		case entry.Name() != gitIgnoreFile:
			return fmt.Errorf("the template would replace %s", name)
		}
	}
	ours, err := os.ReadFile(filepath.Join(from, gitIgnoreFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	theirs, theirErr := os.ReadFile(filepath.Join(to, gitIgnoreFile))
	if err = cmp.Or(err, theirErr); err != nil {
		return err
	}
	return filetx.WriteFile(filepath.Join(to, gitIgnoreFile), withLines(theirs, ours))
}
