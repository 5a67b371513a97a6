package gotemplating

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"
)

// script is a parsed template. Its include function must know which execution
// calls it, so each execution borrows a runner with a clone of its own.
type script struct {
	runners sync.Pool
}

func (p *program) parse(text string) (*script, error) {
	root := template.New("manifests").Funcs(p.functions()).Funcs(template.FuncMap{"include": new(runner).include})
	if d := p.in.Delims; d.Left != nil && d.Right != nil {
		root.Delims(*d.Left, *d.Right)
	}
	known := []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}
	for _, option := range p.in.Options {
		if !slices.Contains(known, option) {
			return nil, fmt.Errorf("options: %q is not one of %s", option, strings.Join(known, ", "))
		}
	}
	if _, err := root.Parse(text); err != nil {
		return nil, err
	}
	for _, t := range root.Templates() {
		if err := instrument(t.Tree); err != nil {
			return nil, err
		}
	}
	s := &script{}
	s.runners.New = func() any {
		r := &runner{}
		r.template = template.Must(root.Clone()).Option(p.in.Options...).Funcs(template.FuncMap{"include": r.include})
		return r
	}
	return s, nil
}

func (s *script) execute(ctx context.Context, data map[string]any) (string, error) {
	r := s.runners.Get().(*runner) //nolint:errcheck // The pool holds nothing else.
	defer s.runners.Put(r)
	r.budget = budget{cancelled: ctx.Err}
	out := &output{budget: &r.budget}
	if err := r.template.Execute(out, data); err != nil {
		if r.exceeded != nil {
			return "", r.exceeded
		}
		return "", err
	}
	return out.text.String(), nil
}

type runner struct {
	template *template.Template
	budget
}

func (r *runner) include(name string, data any) (string, error) {
	out := &output{budget: &r.budget}
	err := r.template.ExecuteTemplate(out, name, data)
	r.held -= out.text.Len()
	if r.exceeded != nil {
		// Unwrapped, or each of a thousand levels would add to the message.
		return "", r.exceeded
	}
	return out.text.String(), err
}
