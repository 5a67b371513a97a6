package toolchain

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/fnpipe/fnpipe/resource"
)

// pyproject is what a build needs of a pyproject.toml.
type pyproject struct {
	Project *struct {
		Name, Version, Description string
		Dynamic, Dependencies      []string
		EntryPoints                map[string]map[string]string `toml:"entry-points"`
	}
	BuildSystem *struct{} `toml:"build-system"`
	// Each of these values is a table, or a list of tables. Poetry's may be a version.
	Tool struct {
		UV     struct{ Sources map[string]any }
		Poetry struct{ Dependencies map[string]any }
	}
}

// readTOML reports whether the file exists.
func readTOML(name string, into any) (bool, error) {
	text, err := resource.ReadText(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	err = toml.Unmarshal([]byte(text), into)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return true, fmt.Errorf("%s:%d: %w", name, line, err)
	} else if err != nil {
		return true, fmt.Errorf("%s: %w", name, err)
	}
	return true, nil
}

// isDynamic reports whether only the project's build backend can tell a field.
func (p pyproject) isDynamic(field string) bool {
	return p.Project == nil || slices.Contains(p.Project.Dynamic, field)
}

// sources returns the tables in which uv or Poetry says where a dependency comes from.
func (p pyproject) sources() map[string][]map[string]any {
	found := map[string][]map[string]any{}
	for _, tool := range []map[string]any{p.Tool.Poetry.Dependencies, p.Tool.UV.Sources} {
		for name, value := range tool {
			list, isList := value.([]any)
			if !isList {
				list = []any{value}
			}
			for _, item := range list {
				if table, ok := item.(map[string]any); ok {
					found[packageName(name)] = append(found[packageName(name)], table)
				}
			}
		}
	}
	return found
}

// packageName returns the name that a requirement starts with, as an index spells it.
func packageName(requirement string) string {
	requirement = strings.TrimSpace(requirement)
	if end := strings.IndexAny(requirement, " \t[(<>=!~@;"); end >= 0 {
		requirement = requirement[:end]
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(requirement), func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
}

// readsMetadata reports whether any of a project's code may ask for a package's metadata.
func readsMetadata(source Source) bool {
	asks := regexp.MustCompile(`importlib[._]metadata|from importlib import .*metadata|pkg_resources`)
	return slices.ContainsFunc(source.Files, func(name string) bool {
		if !strings.HasSuffix(name, ".py") {
			return false
		}
		text, _ := os.ReadFile(filepath.Join(source.Dir, name))
		return asks.Match(text)
	})
}

// writeMetadata makes a project that runs from its source known to importlib.metadata,
// as installing it would. That would take its build backend, and seconds.
func (p pyproject) writeMetadata(packages string) error {
	if p.isDynamic("version") || p.Project.Name == "" || p.Project.Version == "" {
		return nil
	}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\nSummary: %s\n", oneLine(p.Project.Name), oneLine(p.Project.Version), oneLine(p.Project.Description))
	var entryPoints strings.Builder
	for _, group := range slices.Sorted(maps.Keys(p.Project.EntryPoints)) {
		fmt.Fprintf(&entryPoints, "[%s]\n", oneLine(group))
		for _, name := range slices.Sorted(maps.Keys(p.Project.EntryPoints[group])) {
			fmt.Fprintf(&entryPoints, "%s = %s\n", oneLine(name), oneLine(p.Project.EntryPoints[group][name]))
		}
	}
	inFolderName := strings.NewReplacer("-", "_", "/", "_", `\`, "_").Replace
	dir := filepath.Join(packages, inFolderName(packageName(p.Project.Name))+"-"+inFolderName(p.Project.Version)+".dist-info")
	return errors.Join(
		writeDefault(filepath.Join(dir, "METADATA"), metadata, 0o644),
		writeDefault(filepath.Join(dir, "entry_points.txt"), entryPoints.String(), 0o644))
}
