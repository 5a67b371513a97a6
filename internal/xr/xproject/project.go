// Package xproject reads a Crossplane project, or one of Upbound's: which functions
// it depends on, and which it has the source of.
package xproject

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

// fileNames are those of a project's file. The first wins where a folder has both.
var fileNames = []string{"crossplane-project.yaml", "upbound.yaml"}

// Project is what a project's file and folders say of its functions.
type Project struct {
	// File is the project's file, and Dir the folder that it is in.
	File, Dir string
	flavour   flavour
	// functions has a way to each function, by the name that a cluster gives it.
	functions map[string]func() (crossplane.Function, error)
	// byShortName has the dependencies, by the last element of their packages.
	byShortName map[string][]crossplane.Function
}

// flavour is how the two tools differ.
type flavour struct {
	apiVersions []string
	// generate is the command that makes the models.
	generate string
	// The releases of the images to which the tool adds a function's source.
	kclRelease, templatingRelease string
}

var flavours = []flavour{
	{[]string{"dev.crossplane.io/v1alpha1"}, "crossplane project build", "v0.12.1", "v0.12.0"},
	{[]string{"meta.dev.upbound.io/v1alpha1", "meta.dev.upbound.io/v2alpha1"}, "up project build", "v0.11.2", "v0.9.0"},
}

// spec has the fields of both flavours.
type spec struct {
	Repository string `json:"repository"`
	Paths      struct {
		Functions string `json:"functions"`
	} `json:"paths"`
	Dependencies []struct {
		Type string     `json:"type"`
		Xpkg dependency `json:"xpkg"`
	} `json:"dependencies"`
	DependsOn []dependency `json:"dependsOn"`
	Functions []struct {
		Source    string `json:"source"`
		Directory named  `json:"directory"`
		Tarball   named  `json:"tarball"`
	} `json:"functions"`
}

type named struct {
	Name string `json:"name"`
}

type dependency struct {
	Kind    string `json:"kind"`
	Package string `json:"package"`
	// Function is the older spelling of a package of that kind.
	Function string `json:"function"`
	Version  string `json:"version"`
	APIOnly  bool   `json:"apiOnly"`
}

// Find returns the project's file in the first of the folders that has one, or "".
func Find(dirs ...string) string {
	for _, dir := range dirs {
		for _, name := range fileNames {
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				return filepath.Join(dir, name)
			}
		}
	}
	return ""
}

// Load reads a project's file, and lists its folder of functions.
func Load(file string) (*Project, error) {
	if paths.IsDir(file) {
		return nil, fmt.Errorf("%s is a folder; name the project's %s", file, strings.Join(fileNames, " or "))
	}
	documents, err := manifest.Read(file, false)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s holds %d objects; a project's file has one", file, len(documents))
	}
	d, id := documents[0], object.Identify(documents[0].Object)
	i := slices.IndexFunc(flavours, func(f flavour) bool { return slices.Contains(f.apiVersions, id.APIVersion) })
	if i < 0 || id.Kind != "Project" {
		return nil, fmt.Errorf("%s: want a Project of %s, not kind %q of apiVersion %q", d.Position(),
			strings.Join(slices.Concat(flavours[0].apiVersions, flavours[1].apiVersions), ", "), id.Kind, id.APIVersion)
	}
	var content struct {
		Spec spec `json:"spec"`
	}
	if err := d.Decode(&content); err != nil {
		return nil, err
	}
	p := &Project{File: file, Dir: filepath.Dir(file), flavour: flavours[i], functions: map[string]func() (crossplane.Function, error){}}
	p.addDependencies(content.Spec)
	if err := p.addEmbedded(content.Spec); err != nil {
		return nil, fmt.Errorf("%s: %w", d.Position(), err)
	}
	return p, nil
}

// Function returns the function that a functionRef names.
func (p *Project) Function(name string) (crossplane.Function, error) {
	if get := p.functions[name]; get != nil {
		return get()
	}
	// People install a dependency by hand under its short name, and a cluster then makes no other.
	if same := p.byShortName[name]; len(same) == 1 {
		return same[0], nil
	}
	has := "it has none"
	if len(p.functions) > 0 {
		has = "it has " + strings.Join(slices.Sorted(maps.Keys(p.functions)), ", ")
	}
	return crossplane.Function{}, fmt.Errorf("the project %s has no function of that name (%s); add it as a dependency, or give FUNCTIONS", p.File, has)
}

// add lets two functions have one name until a step uses it.
func (p *Project) add(repository string, get func() (crossplane.Function, error)) {
	name := objectName(repository)
	if p.functions[name] != nil {
		get = func() (crossplane.Function, error) {
			return crossplane.Function{}, fmt.Errorf("two functions of the project %s get that name; one is %s", p.File, repository)
		}
	}
	p.functions[name] = get
}

func (p *Project) addDependencies(s spec) {
	all := s.DependsOn
	for _, d := range s.Dependencies {
		if d.Type == "xpkg" {
			all = append(all, d.Xpkg)
		}
	}
	seen := map[crossplane.FunctionSpec]bool{}
	p.byShortName = map[string][]crossplane.Function{}
	for _, d := range all {
		if d.APIOnly || d.Function == "" && d.Kind != crossplane.FunctionKind {
			continue
		}
		repository := cmp.Or(d.Function, d.Package)
		fn := crossplane.Function{Spec: crossplane.FunctionSpec{Package: repository, Version: cmp.Or(d.Version, "*")}}
		if strings.HasPrefix(d.Version, "sha256:") {
			fn.Spec = crossplane.FunctionSpec{Package: repository + "@" + d.Version}
		}
		if !seen[fn.Spec] {
			seen[fn.Spec] = true
			short := path.Base(repository)
			p.byShortName[short] = append(p.byShortName[short], fn)
			p.add(repository, func() (crossplane.Function, error) { return fn, nil })
		}
	}
}

func (p *Project) addEmbedded(s spec) error {
	folder := strings.TrimPrefix(cmp.Or(s.Paths.Functions, "functions"), "/")
	if !filepath.IsLocal(folder) {
		return fmt.Errorf("spec.paths.functions must be inside the project, and %q is not", folder)
	}
	var names []string
	for i, f := range s.Functions {
		switch {
		case f.Source == "Tarball":
			p.add(s.Repository+"_"+f.Tarball.Name, func() (crossplane.Function, error) {
				return crossplane.Function{}, errors.New("the project has it as an image in a tarball; load or push that, and name it in FUNCTIONS")
			})
		case f.Source != "Directory" || !filepath.IsLocal(f.Directory.Name):
			return fmt.Errorf("spec.functions[%d] needs source: Tarball, or source: Directory and the directory.name of a folder in %s", i, folder)
		default:
			names = append(names, f.Directory.Name)
		}
	}
	if len(s.Functions) == 0 {
		entries, err := os.ReadDir(filepath.Join(p.Dir, folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				names = append(names, entry.Name())
			}
		}
	}
	if len(names) > 0 && s.Repository == "" {
		return errors.New("spec.repository is required, since the project's own functions are named after it")
	}
	for _, name := range names {
		p.add(s.Repository+"_"+name, func() (crossplane.Function, error) { return p.embedded(filepath.Join(p.Dir, folder, name)) })
	}
	return nil
}

// objectName is what Crossplane calls the Function of a repository: the first 63 bytes of its
// path, with "-" for a separator and without anything else that a DNS label cannot have.
func objectName(repository string) string {
	if host, rest, ok := strings.Cut(repository, "/"); ok && (host == "localhost" || strings.ContainsAny(host, ".:")) {
		repository = rest
	}
	return strings.Trim(strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		case strings.ContainsRune("./:-", r):
			return '-'
		}
		return -1
	}, repository[:min(len(repository), 63)]), "-")
}
