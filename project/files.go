package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/internal/base/ignore"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/resource"
)

const (
	ignoreFile = ".funcignore"
	// stateDir holds what is built and what is running.
	stateDir = ".func"
)

// Files returns the files and symbolic links that .funcignore leaves, as sorted
// paths with slashes. Nothing in a .git, a .func or a virtual environment is among them.
func (p *Project) Files() ([]string, error) { return p.files("") }

// files is Files with more patterns, which those of .funcignore can override.
func (p *Project) files(patterns string) (files []string, err error) {
	rules, err := readRules(filepath.Join(p.Dir, ignoreFile))
	if err != nil {
		return nil, err
	}
	more, err := ignore.Parse(patterns)
	if err != nil {
		return nil, err
	}
	rules = append(more, rules...)
	err = fs.WalkDir(os.DirFS(p.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case isNeverBuilt(p.Dir, name, entry) || rules.Ignores(name, entry.IsDir()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			files = append(files, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Dir, err)
	}
	slices.Sort(files)
	return files, nil
}

// isNeverBuilt is true of git's and our own state, of such things as sockets, and of
// an environment of Python's or conda's by any name, which works only where it was made.
func isNeverBuilt(dir, name string, entry fs.DirEntry) bool {
	if entry.Name() == ".git" || entry.Name() == stateDir || entry.Type()&^(fs.ModeSymlink|fs.ModeDir) != 0 {
		return true
	}
	return !entry.Type().IsRegular() && (paths.Lexists(filepath.Join(dir, name, "pyvenv.cfg")) || paths.Lexists(filepath.Join(dir, name, "conda-meta")))
}

// readRules returns none for a file that does not exist.
func readRules(name string) (ignore.Rules, error) {
	text, err := resource.ReadText(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return rules, nil
}
