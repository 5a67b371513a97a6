package xrender

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// lookUp finds a Function among those that were given, and then in the project.
// With neither, it returns one that is known by its name alone.
func (c *Catalog) lookUp(name string) (crossplane.Function, error) {
	switch fn, found := c.functions[name]; {
	case !found && c.project != nil:
		return c.project.Function(name)
	case !found && c.functions != nil && !c.unlistedAreIDs:
		return fn, fmt.Errorf("%s has no Function of that name, only %s", c.functionsPath, strings.Join(slices.Sorted(maps.Keys(c.functions)), ", "))
	default:
		return fn, nil
	}
}

// Folders returns those that the given Functions name.
func (c *Catalog) Folders() (folders []string) {
	for _, fn := range c.functions {
		if fn.Spec.Folder != "" {
			folders = append(folders, fn.Spec.Folder)
		}
	}
	return folders
}

// ProjectDir returns the folder of the project, if there is one and path is in it, and otherwise "".
func (c *Catalog) ProjectDir(path string) string {
	if c.project == nil {
		return ""
	}
	if _, err := (&function.Origin{Dir: ".", Root: c.project.Dir}).Resolve(path); err != nil {
		return ""
	}
	return c.project.Dir
}

// inProject lets a step read the project that it or its function belongs to, and the folders that the user named.
func (c *Catalog) inProject(origin function.Origin, fn function.Reference) *function.Origin {
	origin.Folders, origin.Program = c.templateDirs, fn.Folder
	if fn.IsScript() || origin.Root != "" && c.ProjectDir(origin.Root) != "" {
		origin.Root = c.project.Dir
	}
	return &origin
}

// parseTemplateDirs reads each PATH=DIR, or DIR for any path, as [function.Origin.Folders] has them.
func parseTemplateDirs(pairs []string) (map[string]string, error) {
	folders := map[string]string{}
	for _, pair := range pairs {
		inImage, dir := "", pair
		if before, after, mapped := strings.Cut(pair, "="); mapped {
			inImage, dir = path.Clean("/"+before), after
		}
		if !paths.IsDir(dir) {
			return nil, fmt.Errorf("--template-dir %s: %q is not a folder", pair, dir)
		}
		if other, taken := folders[inImage]; taken && other != filepath.Clean(dir) {
			return nil, fmt.Errorf("--template-dir: %s and %s stand for the same path; give each its own, as PATH=DIR", other, dir)
		}
		folders[inImage] = filepath.Clean(dir)
	}
	return folders, nil
}
