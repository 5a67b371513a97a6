// Package templates holds the projects that a new function starts from.
//
// A project is the files of _files/LANGUAGE/common and _files/LANGUAGE/TEMPLATE. The
// second adds its lines to a file that both have. The underscore keeps Go's tools out.
// A name that git, Go or fnpipe would act on here, such as go.mod, has the suffix ".in".
package templates

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
)

//go:embed all:_files
var embedded embed.FS

// Template is a project to start from.
type Template struct {
	Language, Name string
	Kind           funcyaml.Kind
	Summary        string
}

// File is one file of a new project. Its path has slashes.
type File struct {
	Path string
	Data []byte
	Mode fs.FileMode
}

// List returns every template, by language, with http first.
func List() []Template {
	var list []Template
	for _, runtime := range toolchain.Runtimes() {
		language := runtime.Name
		list = append(list,
			Template{language, "http", funcyaml.HTTP, "answers HTTP requests"},
			Template{language, "cloudevents", funcyaml.CloudEvent, "answers a CloudEvent with another"})
		if runtime.Steps {
			list = append(list,
				Template{language, "krm", funcyaml.KRM, "edits a package's resources, as a Kptfile's step"},
				Template{language, "composition", funcyaml.Composition, "composes resources, as a Composition's step"})
		}
	}
	list = append(list, Template{toolchain.KCL, "composition", funcyaml.Composition, "composes resources, as function-kcl's source"})
	slices.SortStableFunc(list, func(a, b Template) int { return strings.Compare(a.Language, b.Language) })
	return list
}

// Write returns a new project's files in order, all but func.yaml.
func Write(language, template, functionName string) ([]File, error) {
	if _, err := find(language, template); err != nil {
		return nil, err
	}
	var files []File
	for _, layer := range []string{"common", template} {
		root := path.Join("_files", language, layer)
		err := fs.WalkDir(embedded, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := embedded.ReadFile(name)
			file := File{
				Path: strings.TrimSuffix(name[len(root)+1:], ".in"),
				Data: bytes.ReplaceAll(data, []byte("FUNCTION_NAME"), []byte(functionName)),
				Mode: 0o644,
			}
			if i := slices.IndexFunc(files, func(f File) bool { return f.Path == file.Path }); i >= 0 {
				files[i].Data = append(files[i].Data, file.Data...)
			} else {
				files = append(files, file)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// Defaults sets what a template needs in func.yaml.
func Defaults(language, template string, file *funcyaml.File) {
	found, err := find(language, template)
	if err != nil {
		return
	}
	file.Runtime = language
	if found.Kind != funcyaml.HTTP {
		file.Invoke = found.Kind
	}
	if language == "springboot" || language == "quarkus" {
		// A JVM with a small share of a core can take longer than the default to start.
		file.Run.StartTimeout = "3m"
	}
	if language == "springboot" {
		file.Deploy.HealthEndpoints = funcyaml.HealthEndpoints{Liveness: "/actuator/health", Readiness: "/actuator/health"}
	}
}

func find(language, name string) (Template, error) {
	var languages, names []string
	for _, template := range List() {
		languages = append(languages, template.Language)
		if template.Language != language {
			continue
		}
		if template.Name == name {
			return template, nil
		}
		names = append(names, template.Name)
	}
	if names == nil {
		return Template{}, fmt.Errorf("there is no language %q: choose one of %s", language, strings.Join(slices.Compact(languages), ", "))
	}
	return Template{}, fmt.Errorf("%s has no template %q: choose one of %s", language, name, strings.Join(names, ", "))
}
