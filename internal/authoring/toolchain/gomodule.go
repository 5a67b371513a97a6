package toolchain

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// moduleDir returns the folder of the nearest go.mod in or above the project, or "".
func (s Source) moduleDir() string { return paths.Nearest(s.Dir, "go.mod") }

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

// workspaceOf returns the nearest go.work in or above dir, its folder, and the real paths of its modules.
// It is nil if there is none that Go could read.
func workspaceOf(dir string) (workspace *modfile.WorkFile, top string, modules []string) {
	top = paths.Nearest(dir, "go.work")
	data, readErr := os.ReadFile(filepath.Join(top, "go.work"))
	workspace, err := modfile.ParseWork("go.work", data, nil)
	if top == "" || readErr != nil || err != nil {
		return nil, "", nil
	}
	for _, use := range workspace.Use {
		modules = append(modules, paths.RealSoFar(paths.From(top, use.Path)))
	}
	return workspace, top, modules
}

// inForeignWorkspace reports whether Go would find a go.work that does not use the
// project, and so refuse to build it. One that $GOWORK names is the user's choice.
func (s Source) inForeignWorkspace() bool {
	if chosen := s.getenv("GOWORK"); chosen != "" && chosen != "auto" {
		return false
	}
	workspace, _, modules := workspaceOf(s.Dir)
	return workspace != nil && !slices.Contains(modules, s.moduleDir())
}
