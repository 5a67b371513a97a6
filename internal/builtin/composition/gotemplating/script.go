package gotemplating

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/fnpipe/fnpipe/internal/base/limit"
)

// script is a parsed template. Its functions must know which execution
// calls them, so each execution borrows a runner with a clone of its own.
type script struct {
	*source
	// bytes is the text again. Each text node is a slice of it, by which output knows what is written.
	bytes   []byte
	starts  func() []int
	runners sync.Pool
}

// parsed is a script, and why it cannot run. That is explained by each call, which knows the user's file.
type parsed struct {
	*script
	err error
}

func (p *program) parse(from *source) parsed {
	s := &script{source: from}
	root := template.New(rootName).Funcs(template.FuncMap{"include": new(runner).include})
	if d := p.in.Delims; d.Left != nil && d.Right != nil {
		root.Delims(*d.Left, *d.Right)
	}
	return parsed{s, s.parse(root, p.functions(), p.in.Options)}
}

func (s *script) parse(root *template.Template, functions template.FuncMap, options []string) error {
	text := s.text.String()
	if err := limit.Source(text); err != nil {
		return err
	}
	if _, err := root.Funcs(functions).Parse(text); err != nil {
		return err
	}
	s.bytes, s.starts = slices.Clip([]byte(text)), sync.OnceValue(func() []int { return lineStarts(text) })
	marker := instrumenter{source: s.bytes, called: map[string]bool{}}
	for _, t := range root.Templates() {
		if err := marker.instrument(t.Tree); err != nil {
			return err
		}
	}
	s.runners.New = func() any {
		r := &runner{}
		own := template.FuncMap{"include": r.include, printableName: r.printable}
		for name := range marker.called {
			if function := functions[name]; function != nil {
				own[name] = r.limited(name, function)
			}
		}
		r.template = template.Must(root.Clone()).Option(options...).Funcs(own)
		return r
	}
	return nil
}

func (s *script) execute(ctx context.Context, data any) (*rendering, error) {
	r := s.runners.Get().(*runner)
	defer s.runners.Put(r)
	r.budget = budget{cancelled: ctx.Err}
	out := &output{budget: &r.budget, source: s.bytes}
	if err := r.template.Execute(out, data); err != nil {
		if r.exceeded != nil {
			return nil, r.exceeded
		}
		return nil, s.explain(ctx, errors.New(strings.ReplaceAll(err.Error(), printableName+" ", ""))) // which the author did not write
	}
	return &rendering{script: s, text: out.text.String(), pieces: out.pieces}, nil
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
	return out.text.String(), cmp.Or(err, r.check())
}
