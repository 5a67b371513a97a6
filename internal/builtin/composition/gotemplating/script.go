package gotemplating

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/fnpipe/fnpipe/internal/base/limit"
)

// script is a parsed template. Its functions must know which execution
// calls them, so each execution borrows a runner with a clone of its own.
type script struct {
	runners sync.Pool
}

func (p *program) parse(text string) (*script, error) {
	if err := limit.Source(text); err != nil {
		return nil, err
	}
	functions, called := p.functions(), calls{}
	root := template.New("manifests").Funcs(functions).Funcs(template.FuncMap{"include": new(runner).include})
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
		if err := called.instrument(t.Tree); err != nil {
			return nil, err
		}
	}
	s := &script{}
	s.runners.New = func() any {
		r := &runner{}
		own := template.FuncMap{"include": r.include, printableName: r.printable}
		for name := range called {
			if function := functions[name]; function != nil {
				own[name] = r.limited(name, function)
			}
		}
		r.template = template.Must(root.Clone()).Option(p.in.Options...).Funcs(own)
		return r
	}
	return s, nil
}

func (s *script) execute(ctx context.Context, data map[string]any) (string, error) {
	r := s.runners.Get().(*runner)
	defer s.runners.Put(r)
	r.budget = budget{cancelled: ctx.Err, heap: limit.Heap{Limit: limit.MaxHeapGrowth}}
	out := &output{budget: &r.budget}
	if err := r.template.Execute(out, data); err != nil {
		if r.exceeded != nil {
			return "", r.exceeded
		}
		return "", errors.New(strings.ReplaceAll(err.Error(), printableName+" ", "")) // which the author did not write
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
	return out.text.String(), cmp.Or(err, r.allocated(limit.Size{Bytes: out.text.Len()}))
}
