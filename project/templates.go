package project

import (
	"context"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/templates"
)

// Template is a project to start from.
type Template struct {
	Language string        `json:"language"`
	Name     string        `json:"name"`
	Kind     funcyaml.Kind `json:"kind"`
	Summary  string        `json:"summary,omitempty"`
}

// Templates lists those of a repository, as [CreateOptions] names one, or the
// built-in ones if that is empty. They are in order of language.
func Templates(ctx context.Context, repository string) (list []Template, err error) {
	if repository == "" {
		for _, t := range templates.List() {
			list = append(list, Template{t.Language, t.Name, t.Kind, t.Summary})
		}
		return list, nil
	}
	r, err := openRepository(ctx, repository)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return r.list()
}

// instantiate returns a template's files, and sets its defaults in f.
func instantiate(ctx context.Context, repository, template string, f *funcyaml.File) ([]templates.File, error) {
	if repository == "" {
		templates.Defaults(f.Runtime, template, f)
		return templates.Write(f.Runtime, template, f.Name)
	}
	r, err := openRepository(ctx, repository)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return r.instantiate(template, f)
}
