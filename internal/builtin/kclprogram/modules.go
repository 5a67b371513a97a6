package kclprogram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/fnpipe/fnpipe/internal/image/module"
)

// DefaultRepository has the dependencies that are named only by a version.
const DefaultRepository = "ghcr.io/kcl-lang"

const maxModules = 200

// modManifest is a kcl.mod.
type modManifest struct {
	Package struct {
		Name string `toml:"name"`
	} `toml:"package"`
	// Dependencies are each a version, or a table.
	Dependencies map[string]any `toml:"dependencies"`
	Profile      struct {
		options
		Entries []string `toml:"entries"`
	} `toml:"profile"`

	// name is the file's, for messages.
	name string
}

// readMod returns an empty manifest for a folder that has none.
func (t tree) readMod(dir string) (*modManifest, error) {
	text, name, err := t.read(dir, modFile)
	mod := &modManifest{name: name}
	if errors.Is(err, fs.ErrNotExist) {
		return mod, nil
	} else if err != nil {
		return nil, err
	}
	if err := toml.Unmarshal([]byte(text), mod); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, lineOf(err), err)
	}
	return mod, nil
}

func lineOf(err error) int {
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		return line
	}
	return 1
}

// findPackage returns the folder whose kcl.mod has a name.
func (t tree) findPackage(top, name string) (found string, err error) {
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if mod, err := t.readMod(path); err == nil && mod.Package.Name == name {
			found = path
			return fs.SkipAll
		}
		return nil
	})
	if err == nil && found == "" {
		err = fmt.Errorf("no kcl.mod names the package %s", name)
	}
	return found, err
}

func (r *resolver) addInputDependencies(ctx context.Context, own tree) error {
	mod := &modManifest{name: r.origin.Position(1, "spec", "dependencies")}
	if err := toml.Unmarshal([]byte(r.spec.Dependencies), &mod.Dependencies); err != nil {
		return fmt.Errorf("%s: %w", r.origin.Position(lineOf(err), "spec", "dependencies"), err)
	}
	return r.addDependencies(ctx, own, "", mod)
}

// addDependencies goes depth first, in order of name. A program has one package of each name,
// and as in KCL's own tools, that is the last that is found, and a dependency's rather than the module's own.
func (r *resolver) addDependencies(ctx context.Context, t tree, dir string, mod *modManifest) error {
	before := maps.Clone(r.Packages)
	for _, name := range slices.Sorted(maps.Keys(mod.Dependencies)) {
		if r.Packages[importName(name)] != before[importName(name)] && dir == r.Dir {
			continue
		}
		if err := r.addDependency(ctx, t, dir, name, mod.Dependencies[name]); err != nil {
			return fmt.Errorf("%s: the dependency %s: %w", mod.name, name, err)
		}
	}
	return nil
}

func importName(name string) string { return strings.ReplaceAll(name, "-", "_") }

func (r *resolver) addDependency(ctx context.Context, from tree, dir, name string, value any) error {
	t, found, err := r.findDependency(ctx, from, dir, name, value)
	if err != nil {
		return err
	}
	r.Packages[importName(name)] = found
	if r.visited[found] {
		return nil
	}
	r.visited[found] = true
	if r.worker.Read, err = t.withLinks(r.worker.Read, found); err != nil {
		return err
	}
	mod, err := t.readMod(found)
	if err != nil {
		return err
	}
	return r.addDependencies(ctx, t, found, mod)
}

func (r *resolver) findDependency(ctx context.Context, from tree, dir, name string, value any) (t tree, found string, err error) {
	table, isTable := value.(map[string]any)
	if version, isVersion := value.(string); isVersion {
		table = map[string]any{"version": version}
	} else if !isTable {
		return t, "", errors.New(`it must be a version in quotes, or a table such as { path = "../lib" }`)
	}
	field := func(key string) string {
		text, _ := table[key].(string)
		return text
	}
	var at remote
	switch {
	case field("path") != "":
		if found, err = from.find(dir, field("path")); err == nil && field("package") != "" {
			found, err = from.findPackage(found, field("package"))
		}
		return from, found, err
	case field("git") != "":
		at, err = parseGit(field("git"))
		at.Tag, at.pkg = cmp.Or(field("commit"), field("tag"), field("branch")), field("package")
	case field("oci") != "":
		if !strings.HasPrefix(field("oci"), module.OCI) {
			return t, "", errors.New("its address must start with oci://")
		}
		at, err = parseOCI(field("oci"), r.spec.Credentials)
		at.Tag, at.pkg = cmp.Or(field("tag"), at.Tag, field("version")), field("package")
	default:
		at, err = parseOCI(module.OCI+DefaultRepository+"/"+cmp.Or(field("package"), name), r.spec.Credentials)
		at.Tag = field("version")
	}
	if err != nil {
		return t, "", err
	}
	if t, found, err = r.fetch(ctx, at); err == nil && at.pkg == "" && !t.holds(filepath.Join(found, modFile)) {
		found, err = t.findPackage(found, name)
	}
	return t, found, err
}
