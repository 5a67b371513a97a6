package gotemplating

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

type input struct {
	xfn.Header
	Source string `json:"source"`
	Inline struct {
		Template  string   `json:"template"`
		Templates []string `json:"templates" since:"v0.12.0"`
	} `json:"inline"`
	FileSystem struct {
		DirPath string `json:"dirPath"`
	} `json:"fileSystem"`
	Environment struct {
		Key string `json:"key"`
	} `json:"environment" since:"v0.11.0"`
	Delims struct {
		Left  *string `json:"left"`
		Right *string `json:"right"`
	} `json:"delims"`
	Options []string `json:"options" since:"v0.12.0"`
	TTL     string   `json:"ttl" since:"v0.12.2"`
}

type program struct {
	*traits
	in *input
	// inline is nil if the template comes from the environment, where it may
	// differ from one composite to the next.
	inline          *script
	fromEnvironment xfn.Cache[parsed]
}

type parsed struct {
	*script
	err error
}

func (t *traits) compile(in *input) (xfn.Program, error) {
	p := &program{traits: t, in: in}
	var err error
	switch {
	case in.Source == "Inline" && in.Inline.Template == "" && len(in.Inline.Templates) == 0:
		err = errors.New("inline.template is required")
	case in.Source == "Inline":
		p.inline, err = p.parse(cmp.Or(in.Inline.Template, strings.Join(in.Inline.Templates, "\n---\n")))
	case in.Source == "FileSystem":
		err = fmt.Errorf("the source FileSystem reads %q inside the function's image, which a builtin does not have; "+
			"run the image instead (pinning it by digest does that), or use the source Inline", in.FileSystem.DirPath)
	case in.Source == "Environment" && !t.hasEnvironmentSource:
		err = errors.New("the source Environment needs release v0.11.0 or later")
	case in.Source != "Environment":
		err = fmt.Errorf("source must be Inline, Environment or FileSystem, not %q", in.Source)
	case in.Environment.Key == "":
		err = errors.New("environment.key is required")
	}
	return p.run, err
}

func (p *program) run(ctx context.Context, call *xfn.Call) error {
	p.setTTL(call)
	s, err := p.scriptFor(call)
	if err != nil {
		return err
	}
	output, err := s.execute(ctx, p.templateData(call.Request))
	if err != nil {
		return err
	}
	documents, err := p.decode(ctx, output, func() bool { return !call.Secrets().Empty() })
	if err != nil {
		return fmt.Errorf("the template's output: %w", err)
	}
	warnOfGarbledValues(call, output, documents)
	return p.respond(call, documents)
}

func (p *program) scriptFor(call *xfn.Call) (*script, error) {
	if p.inline != nil {
		return p.inline, nil
	}
	key := p.in.Environment.Key
	text, ok := object.AsString(object.Field(call.Request.GetContext(), xfn.EnvironmentKey, key))
	if !ok {
		return nil, fmt.Errorf("the environment has no string under the key %q to use as the template", key)
	}
	result := p.fromEnvironment.Get(text, func() parsed {
		s, err := p.parse(text)
		return parsed{s, err}
	})
	return result.script, result.err
}

// setTTL lets the composite's annotation win over the input.
func (p *program) setTTL(call *xfn.Call) {
	if p.in.TTL != "" {
		if ttl, err := time.ParseDuration(p.in.TTL); err == nil {
			call.SetTTL(ttl)
		} else {
			call.Warnf("the input's ttl is ignored: %v", err)
		}
	}
	if text, ok := object.AsString(object.Field(call.Composite(), "metadata", "annotations", ttlAnnotation)); ok && p.hasTTL {
		ttl, err := time.ParseDuration(text)
		if err != nil {
			call.Warnf("the annotation %s counts as zero: %v", ttlAnnotation, err)
		}
		call.SetTTL(ttl)
	}
}
