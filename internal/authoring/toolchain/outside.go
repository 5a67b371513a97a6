package toolchain

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// OutsideFiles lists the source on this machine that a build of the project in dir takes besides
// the project's own files. It runs no tool, and passes over what it cannot read, which a build tells of.
func OutsideFiles(dir string, own []string) (files []string) {
	if slices.Contains(own, "pyproject.toml") || slices.Contains(own, "requirements.txt") {
		files = pathDependencies(Source{Dir: dir, Files: own})
	}
	if !slices.ContainsFunc(own, func(name string) bool { return strings.HasSuffix(name, ".go") }) {
		return files
	}
	manifests, modules := localModules(dir)
	for _, module := range modules {
		if module != dir {
			files = append(files, moduleFiles(module, dir)...)
		}
	}
	return append(files, manifests...)
}

// pathDependencies lists the files of the Python packages and manifests that lie outside the project.
func pathDependencies(source Source) (files []string) {
	needs, err := readPythonNeeds(source)
	if err != nil {
		return nil
	}
	for _, input := range slices.Sorted(maps.Keys(needs.inputs)) {
		if source.holds(input) {
			continue
		}
		dir, names, _ := needs.filesOf(input)
		for _, name := range names {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

// localModules returns the project's module, the others of its workspace, and what those replace with a folder.
func localModules(dir string) (manifests, modules []string) {
	goMod := nearest(dir, "go.mod")
	if goMod == "" {
		return nil, nil
	}
	modules = []string{filepath.Dir(goMod)}
	var replaced []string
	follow := func(manifest string, directives []*modfile.Replace) {
		manifests = append(manifests, manifest)
		for _, r := range directives {
			if r.New.Version == "" {
				replaced = append(replaced, pathFrom(manifest, r.New.Path))
			}
		}
	}
	goWork := nearest(dir, "go.work")
	data, _ := os.ReadFile(goWork)
	if workspace, err := modfile.ParseWork(goWork, data, nil); err == nil && slices.ContainsFunc(workspace.Use, func(use *modfile.Use) bool {
		return pathFrom(goWork, use.Path) == modules[0]
	}) {
		follow(goWork, workspace.Replace)
		for _, use := range workspace.Use {
			modules = append(modules, pathFrom(goWork, use.Path))
		}
	}
	for _, module := range modules {
		manifest := filepath.Join(module, "go.mod")
		data, _ := os.ReadFile(manifest)
		if parsed, err := modfile.Parse(manifest, data, nil); err == nil {
			follow(manifest, parsed.Replace)
		}
	}
	return manifests, slices.Compact(slices.Sorted(slices.Values(append(modules, replaced...))))
}

// pathFrom returns the real path of what a manifest names, if that exists.
func pathFrom(manifest, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(manifest), path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// nearest returns the path of a file in dir or above it, or "".
func nearest(dir, name string) string {
	for ; ; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, name)) {
			return filepath.Join(dir, name)
		} else if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// moduleFiles leaves out the project and other modules. Of a module around the project it
// takes only Go's own files, since that is a whole repository, with its logs and its output.
func moduleFiles(module, project string) (files []string) {
	encloses := strings.HasPrefix(project, module+string(filepath.Separator))
	_ = filepath.WalkDir(module, func(name string, entry fs.DirEntry, err error) error {
		switch base := filepath.Base(name); {
		case err != nil || name == module:
		case entry.IsDir():
			if base[0] == '.' || base == nodeModules || base == "testdata" || name == project || exists(filepath.Join(name, "go.mod")) {
				return fs.SkipDir
			}
		case base[0] == '.' || strings.HasSuffix(base, "~") || strings.HasSuffix(base, "_test.go"):
		case !encloses || strings.HasSuffix(base, ".go") || base == "go.sum":
			files = append(files, name)
		}
		return nil
	})
	return files
}
