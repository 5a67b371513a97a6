package toolchain

import (
	"errors"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// moduleDir returns the folder of the nearest go.mod in or above the project, or "".
func (s Source) moduleDir() string {
	if goMod := nearest(s.Dir, "go.mod"); goMod != "" {
		return filepath.Dir(goMod)
	}
	return ""
}

// importPath returns that of the package in the project's folder.
func (s Source) importPath() (string, error) {
	dir := s.moduleDir()
	if dir == "" {
		return "", errors.New("the project has no go.mod, in its folder or above: make one with `go mod init function`")
	}
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return "", err
	}
	module := modfile.ModulePath(goMod)
	if module == "" {
		return "", errors.New("go.mod names no module: begin it with `module function`")
	}
	below, err := filepath.Rel(dir, s.Dir)
	return path.Join(module, filepath.ToSlash(below)), err
}
