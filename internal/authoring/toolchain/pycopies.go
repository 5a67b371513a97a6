package toolchain

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

func (n *pythonNeeds) copyOf(path string) string {
	volume := filepath.VolumeName(path)
	return n.source.work("pip", strings.TrimSuffix(volume, ":"), path[len(volume):])
}

func (n *pythonNeeds) urlOf(path string) string {
	if n.inputs[path] {
		path = n.copyOf(path)
	}
	return fileURL(path)
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// filesOf lists an input's files below dir. In the project they are those that a build may take.
func (n *pythonNeeds) filesOf(input string) (dir string, files []string, err error) {
	if info, err := os.Stat(input); err != nil || !info.IsDir() {
		target, linkErr := filepath.EvalSymlinks(input)
		return filepath.Dir(target), []string{filepath.Base(target)}, cmp.Or(err, linkErr)
	}
	if relative, _ := filepath.Rel(n.source.Dir, input); n.source.holds(input) {
		for _, name := range n.source.Files {
			if below, ok := strings.CutPrefix(name, filepath.ToSlash(relative)+"/"); ok || relative == "." {
				files = append(files, below)
			}
		}
	}
	if len(files) > 0 {
		// A backend fails without the readme that pyproject.toml names, which .funcignore often lists.
		readmes, _ := fs.Glob(os.DirFS(input), "README*")
		return input, append(files, readmes...), nil
	}
	err = fs.WalkDir(os.DirFS(input), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case !isMadeByTools(input, name):
			if !entry.IsDir() {
				files = append(files, name)
			}
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return input, files, err
}

func isMadeByTools(dir, name string) bool {
	base := filepath.Base(name)
	return name == "build" || name == "dist" || slices.Contains([]string{".git", ".func", "__pycache__", nodeModules}, base) ||
		strings.HasSuffix(base, ".egg-info") || base[0] == '.' && strings.HasSuffix(base, "_cache") || paths.Lexists(filepath.Join(dir, name, "pyvenv.cfg"))
}

// digest changes with anything that decides what is installed.
func (n *pythonNeeds) digest() (string, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, len(n.requirements))
	for _, input := range slices.Sorted(maps.Keys(n.inputs)) {
		dir, files, err := n.filesOf(input)
		if err != nil {
			return "", err
		}
		hashFiles(sum, dir, files)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// copyAll lays out the copies afresh.
func (n *pythonNeeds) copyAll() error {
	if err := errors.Join(os.RemoveAll(n.source.work("pip")), os.MkdirAll(n.copyOf(n.source.Dir), 0o755)); err != nil {
		return err
	}
	if err := copyFiles(n.source.Dir, n.copyOf(n.source.Dir), n.source.Files); err != nil {
		return err
	}
	for input := range n.inputs {
		dir, files, err := n.filesOf(input)
		if err == nil && dir == input {
			err = copyFiles(dir, n.copyOf(input), files)
		} else if err == nil {
			err = n.copyFile(input)
		}
		if err != nil {
			return err
		}
	}
	for file := range n.rewritten {
		if err := writeFile(n.copyOf(file), []byte(n.rewritten[file]), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// copyFile follows a link, as a manifest is often shared by one.
func (n *pythonNeeds) copyFile(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return writeFile(n.copyOf(name), data, 0o644)
}

// stage returns the lines that requirements.txt needs in a builder image, which has only the copy of the project in dir.
func (n *pythonNeeds) stage(dir string) (lines []string, err error) {
	for _, input := range slices.Sorted(maps.Keys(n.inputs)) {
		if input != n.lock.file && !n.source.holds(input) {
			return nil, fmt.Errorf("the project depends on %s, and a builder image is given only the function's folder: use --builder host", input)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.paths)) {
		relative, _ := filepath.Rel(n.source.Dir, n.paths[name])
		lines = append(lines, "./"+filepath.ToSlash(relative))
	}
	pins := slices.DeleteFunc(slices.Clone(n.constraints), func(line string) bool { return strings.Contains(line, "file:///") })
	if len(pins) == 0 {
		return lines, nil
	}
	return append(lines, "-c fnpipe_pins.txt"), writeFile(filepath.Join(dir, "fnpipe_pins.txt"), []byte(strings.Join(pins, "\n")+"\n"), 0o644)
}
