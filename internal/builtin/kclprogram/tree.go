package kclprogram

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/resource"
)

const modFile = "kcl.mod"

// tree is where a part of a program lies: among the user's own files, or in a fetched module.
type tree struct {
	origin *function.Origin
	// module is the address of a fetched one.
	module string
}

// find resolves a path from a folder of the tree or, if that is empty, from the tree's own.
func (t tree) find(dir, path string) (string, error) {
	joined := filepath.FromSlash(path)
	if !filepath.IsAbs(joined) {
		joined = filepath.Join(dir, joined)
	}
	found, err := t.origin.Resolve(joined)
	if err != nil {
		return "", fmt.Errorf("%s %w", path, err)
	}
	return found, nil
}

func (t tree) holds(path string) bool {
	_, err := t.origin.Resolve(path)
	return err == nil
}

func (t tree) name(path string) string {
	if t.module == "" {
		return t.origin.Name(path)
	}
	return t.module + "//" + filepath.ToSlash(t.origin.Name(path))
}

// read returns the text of a file, and its name for messages.
func (t tree) read(dir, path string) (text, name string, err error) {
	file, err := t.find(dir, path)
	if err == nil {
		err = limit.Regular(file)
	}
	if err != nil {
		return "", "", err
	}
	text, err = resource.ReadText(file)
	return text, t.name(file), err
}

// moduleDir returns the nearest folder with a kcl.mod, or else the one that it starts from.
func (t tree) moduleDir(dir string) string {
	for above := dir; t.holds(above) && above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Stat(filepath.Join(above, modFile)); err == nil {
			return above
		}
	}
	return dir
}

// withLinks adds a folder to paths, and each place in the tree that a link in it leads to.
func (t tree) withLinks(paths []string, dir string) ([]string, error) {
	if slices.ContainsFunc(paths, func(known string) bool {
		return strings.HasPrefix(dir+string(filepath.Separator), known+string(filepath.Separator))
	}) {
		return paths, nil
	}
	paths = append(paths, dir)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission) || err == nil && entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case err == nil && entry.Type() == fs.ModeSymlink:
			// A link that leads nowhere, or out of the tree, fails only if the program uses it.
			if target, unusable := t.origin.Resolve(path); unusable == nil {
				paths, err = t.withLinks(paths, target)
			}
		}
		return err
	})
	return paths, err
}

// sourcesAt returns a file, or the source files of a folder.
func (t tree) sourcesAt(path string) (files []string, err error) {
	if !isDir(path) {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".k") && !strings.HasSuffix(name, "_test.k") && !entry.IsDir() {
			files = append(files, filepath.Join(path, name))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no .k file", t.name(path))
	}
	return files, err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
