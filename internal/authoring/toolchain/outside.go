package toolchain

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fnpipe/fnpipe/internal/base/paths"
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
	own := paths.Nearest(dir, "go.mod")
	if own == "" {
		return nil, nil
	}
	modules = []string{own}
	var replaced []string
	follow := func(manifest string, directives []*modfile.Replace) {
		manifests = append(manifests, manifest)
		for _, r := range directives {
			if r.New.Version == "" {
				replaced = append(replaced, paths.RealSoFar(paths.From(filepath.Dir(manifest), r.New.Path)))
			}
		}
	}
	if workspace, top, used := workspaceOf(dir); slices.Contains(used, own) {
		follow(filepath.Join(top, "go.work"), workspace.Replace)
		modules = append(modules, used...)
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

// moduleFiles leaves out the project and other modules. Of a module around the project it
// takes only Go's own files, since that is a whole repository, with its logs and its output.
func moduleFiles(module, project string) (files []string) {
	encloses := strings.HasPrefix(project, module+string(filepath.Separator))
	_ = filepath.WalkDir(module, func(name string, entry fs.DirEntry, err error) error {
		switch base := filepath.Base(name); {
		case err != nil || name == module:
		case entry.IsDir():
			if base[0] == '.' || base == nodeModules || base == "testdata" || name == project || paths.Lexists(filepath.Join(name, "go.mod")) {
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
