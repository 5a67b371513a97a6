package resource

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/ignore"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// listing is what a walk has found.
type listing struct {
	files []*found
	// staged are the folders, in the tree or above it, in which a write may be under way.
	staged []string
}

// scope is what holds for the files of a folder.
type scope struct {
	pkg     string
	rules   ignore.Rules
	inChart bool
}

// locate returns the absolute path, with links resolved, of a folder or of a file's folder, and the file's name.
func locate(given string) (dir, fileName string, err error) {
	resolved, err := paths.Real(given)
	if err != nil {
		return "", "", AtFile(given, err)
	}
	if paths.IsFile(resolved) {
		return filepath.Dir(resolved), filepath.Base(resolved), nil
	}
	return resolved, "", nil
}

// list returns a tree that has its packages, and the files to read for it.
func list(given string) (*Tree, *listing, error) {
	dir, fileName, err := locate(given)
	if err != nil {
		return nil, nil, err
	}
	t, l := &Tree{Dir: dir, isFile: fileName != "", rules: map[string]ignore.Rules{}}, &listing{staged: paths.Upwards(dir)}
	if t.isFile {
		l.files = []*found{{file: &file{name: fileName}, pkg: "."}}
		return t, l, nil
	}
	return t, l, t.walk(".", scope{pkg: "."}, l)
}

// ListFiles returns the absolute paths of the files that [ReadTree] would read, and of each package's .krmignore, which may be absent.
func ListFiles(dir string) (names []string, err error) {
	t, listed, err := list(dir)
	if err != nil {
		return nil, err
	}
	for _, f := range listed.files {
		names = append(names, t.location(f.name))
	}
	for _, pkg := range t.Packages {
		names = append(names, t.location(path.Join(pkg, ignoreFileName)))
	}
	return names, nil
}

func (t *Tree) walk(dir string, in scope, l *listing) error {
	entries, err := os.ReadDir(t.location(dir))
	if err != nil {
		return AtFile(t.location(dir), err)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name && !e.IsDir() })
	}
	if has(kpt.FileName) {
		t.Packages, in = append(t.Packages, dir), scope{pkg: dir}
	}
	if in.pkg == dir && has(ignoreFileName) {
		if in.rules, err = t.readRules(path.Join(dir, ignoreFileName)); err != nil {
			return err
		}
	}
	if in.pkg == dir {
		t.rules[dir] = in.rules
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.Name() == filetx.StagingDir && dir != ".":
			l.staged = append(l.staged, t.location(dir))
		case isNoPartOfAPackage(entry.Name()), in.rules.Ignores(relativeTo(in.pkg, name), entry.IsDir()):
		case entry.IsDir():
			below := in
			below.inChart = in.inChart || entry.Name() == "templates" && has("Chart.yaml")
			if err := t.walk(name, below, l); err != nil {
				return err
			}
		case isResourceFile(entry.Name()):
			f := &file{name: name}
			if entry.Type().IsRegular() {
				f.target = name
			}
			l.files = append(l.files, &found{file: f, pkg: in.pkg, inChart: in.inChart})
		}
	}
	return nil
}

func isNoPartOfAPackage(name string) bool {
	return strings.EqualFold(name, ".git") || filetx.IsStaging(name)
}

func isResourceFile(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml", ".json":
		return !strings.HasPrefix(name, ".#") && !strings.HasPrefix(name, "._") // left by Emacs and macOS
	default:
		return name == kpt.FileName
	}
}

func (t *Tree) readRules(name string) (ignore.Rules, error) {
	f := &file{name: name}
	if err := t.load(f); err != nil {
		return nil, err
	}
	rules, err := ignore.Parse(f.text)
	if err != nil {
		return nil, AtFile(name, err)
	}
	return rules, nil
}

// isHidden reports whether a .krmignore keeps a file, which need not exist, from being read.
func (t *Tree) isHidden(name string) bool {
	pkg, hidden := ".", false
	for end := 0; end < len(name) && !hidden; {
		end += 1 + strings.IndexByte(name[end+1:]+"/", '/')
		hidden = t.rules[pkg].Ignores(relativeTo(pkg, name[:end]), end < len(name))
		if _, isPackage := t.rules[name[:end]]; isPackage {
			pkg = name[:end]
		}
	}
	return hidden
}
