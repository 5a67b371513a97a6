package toolchain

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/resource"
)

// pythonNeeds is what a project's manifests and lock ask of pip. Building a package of this
// machine leaves files in its folder, so pip is given copies, which lie as their originals do.
type pythonNeeds struct {
	source  Source
	project pyproject
	// requirements are besides those of requirements.txt, and constraints besides those of constraints.txt.
	requirements, constraints []string
	// paths has, by its name, each package that a manifest or the lock takes from this machine.
	paths map[string]string
	// inputs are the files and folders that decide what is installed, each with whether pip is given its copy.
	inputs map[string]bool
	// rewritten has the text of each requirements file that pip cannot take as it is.
	rewritten map[string]string
	lock      pythonLock
}

func readPythonNeeds(source Source) (*pythonNeeds, error) {
	n := &pythonNeeds{source: source, paths: map[string]string{}, inputs: map[string]bool{}, rewritten: map[string]string{}}
	manifest := filepath.Join(source.Dir, "pyproject.toml")
	found, err := readTOML(manifest, &n.project)
	if err != nil {
		return nil, err
	}
	if found {
		n.inputs[manifest] = true
		if err := n.readProject(); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"requirements.txt", "constraints.txt"} {
		if name = filepath.Join(source.Dir, name); paths.Lexists(name) {
			if err := n.readRequirements(name); err != nil {
				return nil, err
			}
		}
	}
	return n, nil
}

func (n *pythonNeeds) readProject() error {
	dir, p := n.source.Dir, n.project
	if err := n.readLock(); err != nil {
		return err
	}
	needsBackend := p.BuildSystem != nil && (p.isDynamic("dependencies") || p.isDynamic("version") && readsMetadata(n.source))
	if needsBackend {
		n.requirements, n.inputs[dir] = []string{"."}, true
	}
	var dependencies []string
	if p.Project != nil {
		dependencies = p.Project.Dependencies
	}
	for _, dependency := range dependencies {
		// A lock leaves out a dependency whose marker never holds.
		if len(n.lock.packages) > 0 && !strings.Contains(dependency, ";") && !n.lock.has(packageName(dependency)) {
			return fmt.Errorf("%s is out of date, as it lacks %s: lock the project again", n.lock.file, packageName(dependency))
		}
		requirement, err := n.follow(dir, dependency)
		if err != nil {
			return err
		}
		// The backend names each too, and pip takes two spellings of one path for a conflict.
		if !needsBackend {
			n.requirements = append(n.requirements, requirement)
		}
	}
	return n.followSources(dir, p, dependencies)
}

// follow notes the path that a dependency of the package in dir names, if it does, and returns it as pip needs it.
func (n *pythonNeeds) follow(dir, dependency string) (string, error) {
	parts := regexp.MustCompile(`^([^@;]+)@\s*([^;]*[^;\s])\s*(;.*)?$`).FindStringSubmatch(dependency)
	if parts == nil {
		return dependency, nil
	}
	location := strings.NewReplacer("{root:uri}", ".", "file:///${PROJECT_ROOT}", ".").Replace(parts[2]) // Hatch's and PDM's
	path, isLocal := localPath(dir, location)
	if !isLocal {
		return dependency, nil
	}
	err := n.addPackage(path)
	return strings.TrimSpace(parts[1] + "@ " + n.urlOf(path) + " " + parts[3]), err
}

// followSources keeps pip from taking a package of the same name from an index.
func (n *pythonNeeds) followSources(dir string, p pyproject, dependencies []string) error {
	sources := p.sources()
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if !p.isDynamic("dependencies") && !slices.ContainsFunc(dependencies, func(d string) bool { return packageName(d) == name }) {
			continue
		}
		for _, table := range sources[name] {
			path, _ := table["path"].(string)
			marker, _ := table["marker"].(string)
			if path != "" {
				if err := n.takeFrom(name, paths.From(dir, path), marker); err != nil {
					return err
				}
			} else if len(p.Tool.UV.Sources) > 0 && len(n.lock.packages) == 0 {
				return fmt.Errorf("%s takes %s from a source that only uv.lock can name: run `uv lock`", filepath.Join(dir, "pyproject.toml"), name)
			}
		}
	}
	return nil
}

func (n *pythonNeeds) takeFrom(name, path, marker string) error {
	if n.paths[name] == path {
		return nil
	}
	n.paths[name] = path
	err := n.addPackage(path)
	n.constraints = append(n.constraints, withMarker(name+" @ "+n.urlOf(path), marker))
	return err
}

func withMarker(requirement, marker string) string {
	if marker == "" {
		return requirement
	}
	return requirement + " ; " + marker
}

// addPackage notes a package's folder or archive, and the paths that it depends on in turn.
func (n *pythonNeeds) addPackage(path string) error {
	if _, seen := n.inputs[path]; seen {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot find a dependency: %w", err)
	}
	if n.inputs[path] = true; !info.IsDir() || path == n.source.Dir {
		return nil
	}
	var p pyproject
	if _, err := readTOML(filepath.Join(path, "pyproject.toml"), &p); err != nil {
		return err
	}
	var dependencies []string
	if p.Project != nil {
		// A dynamic version may come from git, which knows nothing of a copy.
		n.inputs[path], dependencies = !p.isDynamic("version") || n.source.holds(path), p.Project.Dependencies
	}
	for _, dependency := range dependencies {
		if _, err := n.follow(path, dependency); err != nil {
			return err
		}
	}
	return n.followSources(path, p, dependencies)
}

// readRequirements finds the paths in a requirements file. An editable package is installed
// as a plain one, since it would be only a pointer to a folder of this machine.
func (n *pythonNeeds) readRequirements(file string) error {
	if n.inputs[file] {
		return nil
	}
	n.inputs[file] = true
	text, err := resource.ReadText(file)
	if err != nil {
		return err
	}
	if plain := regexp.MustCompile(`(?m)^[ \t]*(-e|--editable)[ \t=]*`).ReplaceAllString(text, ""); plain != text {
		text, n.rewritten[file] = plain, plain
	}
	entry := regexp.MustCompile(`(?m)^[ \t]*(-[rcf]|--requirement|--constraint|--find-links)?[ \t=]*(?:[\w.,\[\]-]+[ \t]*@[ \t]*)?([^\s#;\[]+)`)
	for _, parts := range entry.FindAllStringSubmatch(text, -1) {
		option, location := parts[1], parts[2]
		base := filepath.Dir(file)
		if option == "" {
			base = n.source.Dir // as pip does
		}
		switch path, isLocal := localPath(base, location); {
		case !isLocal || !paths.Lexists(path):
		case option == "-f" || option == "--find-links":
			n.inputs[path] = true
		case option != "":
			err = n.readRequirements(path)
		case strings.ContainsAny(location, `./\`):
			err = n.addPackage(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// localPath resolves a path or a file: URL.
func localPath(dir, location string) (path string, isLocal bool) {
	rest, isURL := strings.CutPrefix(location, "file:")
	if !isURL {
		return paths.From(dir, location), !strings.Contains(location, "://")
	}
	if unescaped, err := url.PathUnescape(rest); err == nil {
		rest = unescaped
	}
	rest = strings.TrimPrefix(rest, "//")
	if drive := strings.TrimPrefix(rest, "/"); filepath.VolumeName(drive) != "" {
		rest = drive
	}
	return paths.From(dir, rest), true
}

// holds reports whether a path is in the project's folder.
func (s Source) holds(path string) bool { return paths.Contains(s.Dir, path) }
