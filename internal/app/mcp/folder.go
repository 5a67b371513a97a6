package mcp

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// folder is the working folder's absolute path, with symbolic links resolved.
type folder string

// path returns the relative path to use for one that a client or a file gives, if it
// stays inside the folder. It need not exist. An empty one is the folder itself.
func (f folder) path(given string) (string, error) {
	name := filepath.Clean(given)
	if filepath.IsAbs(name) {
		working, _ := os.Getwd() // which may be spelt through a link
		for _, base := range []string{string(f), working} {
			if relative, inside := paths.Below(base, given); inside {
				name = relative
			}
		}
	}
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside %s, the folder that the server was started in", given, f)
	}
	if strings.HasPrefix(name, "-") {
		name = "." + string(filepath.Separator) + name // neither a flag nor standard input
	}
	return name, f.checkLinks(name)
}

func (f folder) checkLinks(name string) error {
	resolved, err := filepath.EvalSymlinks(filepath.Join(string(f), name))
	if err == nil && paths.Contains(string(f), resolved) {
		return nil
	}
	if err != nil {
		// Only a root can tell where a path that does not exist yet would lead.
		root, err := os.OpenRoot(string(f))
		if err != nil {
			return err
		}
		defer root.Close()
		if _, err := root.Stat(name); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if _, escape := root.Stat(".."); !errors.Is(err, errors.Unwrap(escape)) { // os does not export that error
			return err
		}
	}
	return fmt.Errorf("%s: a symbolic link leads outside %s, the folder that the server was started in", name, f)
}

// wouldContain reports whether a path that the user chose is inside the folder, or will be once it is made.
func (f folder) wouldContain(absolute string) bool {
	return paths.Contains(string(f), paths.RealSoFar(absolute))
}

// tree is [folder.path] for a folder in which programs will read and write as they please.
func (f folder) tree(given string) (string, error) {
	dir, err := f.path(given)
	if err == nil {
		err = f.checkTree(dir, map[string]bool{})
	}
	return dir, err
}

func (f folder) checkTree(dir string, seen map[string]bool) error {
	resolved, err := filepath.EvalSymlinks(filepath.Join(string(f), dir))
	if err != nil || !paths.IsDir(resolved) || seen[resolved] {
		return nil //nolint:nilerr // There is nothing below it.
	}
	seen[resolved] = true
	return filepath.WalkDir(resolved, func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil // A build has just removed it.
		} else if err != nil || entry.Type()&fs.ModeSymlink == 0 || isVirtualPython(name) {
			return err
		}
		if name, err = f.path(name); err != nil {
			return err
		}
		return f.checkTree(name, seen)
	})
}

// isVirtualPython reports whether a link is a virtual environment's to its interpreter.
func isVirtualPython(link string) bool {
	environment, bin := filepath.Split(filepath.Dir(link))
	info, err := os.Stat(link)
	return bin == "bin" && paths.Exists(filepath.Join(environment, "pyvenv.cfg")) && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
