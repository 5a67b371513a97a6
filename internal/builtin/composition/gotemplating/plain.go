package gotemplating

import (
	"context"
	"text/template"
)

// Plain is a template with only the functions of text/template, under the limits
// of any other. It is for a builtin whose input has such templates.
type Plain struct{ script *script }

// ParsePlain parses a template.
func ParsePlain(text string) (*Plain, error) {
	s := &script{source: new(source).add(part{file: "message"}, text)}
	if err := s.parse(template.New(rootName), printers(), nil); err != nil {
		return nil, s.explain(context.Background(), err)
	}
	return &Plain{s}, nil
}

// Execute is safe for concurrent use.
func (p *Plain) Execute(ctx context.Context, data any) (string, error) {
	out, err := p.script.execute(ctx, data)
	if err != nil {
		return "", err
	}
	return out.text, nil
}
