package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// Repositories is a folder that has a copy of each repository of templates, under the name that it was given.
type Repositories struct{ Dir string }

// Names lists the repositories, in order.
func (r Repositories) Names() (names []string, err error) {
	entries, err := os.ReadDir(r.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name()[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Path returns a repository's folder, for [CreateOptions] and [Templates].
func (r Repositories) Path(name string) (string, error) {
	dir, err := r.folderFor(name)
	if err == nil && !paths.Lexists(dir) {
		err = fmt.Errorf("there is no repository %q in %s", name, r.Dir)
	}
	return dir, err
}

func (r Repositories) folderFor(name string) (string, error) {
	switch {
	case r.Dir == "":
		return "", errors.New("there is no folder for repositories: set $XDG_CONFIG_HOME")
	case name == "default":
		return "", errors.New(`"default" is the name of the built-in templates`)
	case !regexp.MustCompile(`^\w[\w.-]*$`).MatchString(name):
		return "", fmt.Errorf("%q cannot be a repository's name: use letters, digits and inner dots and dashes", name)
	}
	return filepath.Join(r.Dir, name), nil
}

func (r Repositories) vacantFolderFor(name string) (string, error) {
	dir, err := r.folderFor(name)
	if err == nil && paths.Lexists(dir) {
		err = fmt.Errorf("there is a repository %q already", name)
	}
	return dir, err
}

// Add copies a repository, given as [CreateOptions] names one. It leaves nothing if it fails.
func (r Repositories) Add(ctx context.Context, name, address string) error {
	dir, err := r.vacantFolderFor(name)
	if err != nil {
		return err
	}
	source, err := openRepository(ctx, address)
	if err != nil {
		return err
	}
	defer source.close()
	if _, err := source.list(); err != nil {
		return err
	}
	// Staging must not be within what is copied, as it would be with a folder above this one.
	if from, _ := filepath.Abs(source.root.Name()); paths.Contains(from, dir) {
		return fmt.Errorf("%s holds the folder of the repositories itself", address)
	}
	if err := os.MkdirAll(r.Dir, 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(r.Dir, ".adding-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := os.CopyFS(filepath.Join(staging, name), source.root.FS()); err != nil {
		return inRepository(source.address, err)
	}
	return os.Rename(filepath.Join(staging, name), dir)
}

// Rename replaces no other repository.
func (r Repositories) Rename(from, to string) error {
	old, err := r.Path(from)
	if err != nil {
		return err
	}
	dir, err := r.vacantFolderFor(to)
	if err != nil {
		return err
	}
	return os.Rename(old, dir)
}

// Remove deletes a repository's copy.
func (r Repositories) Remove(name string) error {
	dir, err := r.Path(name)
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
