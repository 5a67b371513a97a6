package toolchain

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// inForeignWorkspace reports whether Go would find a go.work that does not use the
// project, and so refuse to build it. One that $GOWORK names is the user's choice.
func (s Source) inForeignWorkspace() bool {
	if chosen := s.getenv("GOWORK"); chosen != "" && chosen != "auto" {
		return false
	}
	for dir := s.Dir; ; dir = filepath.Dir(dir) {
		if data, err := os.ReadFile(filepath.Join(dir, "go.work")); err == nil {
			workspace, err := modfile.ParseWork("go.work", data, nil)
			return err == nil && !slices.ContainsFunc(workspace.Use, func(use *modfile.Use) bool {
				module := use.Path
				if !filepath.IsAbs(module) {
					module = filepath.Join(dir, module)
				}
				module, _ = filepath.EvalSymlinks(module)
				return module == s.moduleDir()
			})
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}
