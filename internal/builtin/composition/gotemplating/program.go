package gotemplating

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/function"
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
	in     *input
	inline parsed
	// others has the templates from the environment, which may differ from one composite to the next, or from a folder.
	others xfn.Cache[parsed]
}

func (t *traits) compile(in *input) (xfn.Program, error) {
	known := []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}
	for _, option := range in.Options {
		if !slices.Contains(known, option) {
			return nil, fmt.Errorf("options: %q is not one of %s", option, strings.Join(known, ", "))
		}
	}
	p := &program{traits: t, in: in}
	var err error
	switch {
	case in.Source == "Inline" && in.Inline.Template == "" && len(in.Inline.Templates) == 0:
		err = errors.New("inline.template is required")
	case in.Source == "Inline":
		p.inline = p.parse(inlineSource(in))
	case in.Source == "FileSystem" && in.FileSystem.DirPath == "":
		err = errors.New("fileSystem.dirPath is required")
	case in.Source == "Environment" && !t.hasEnvironmentSource:
		err = errors.New("the source Environment needs release v0.11.0 or later")
	case in.Source == "Environment" && in.Environment.Key == "":
		err = errors.New("environment.key is required")
	}
	return p.run, err
}

func (p *program) run(ctx context.Context, call *xfn.Call) error {
	p.setTTL(call)
	s := p.scriptFor(function.OriginOf(ctx), call)
	if s.script == nil {
		return s.err
	} else if s.err != nil {
		return s.explain(ctx, s.err)
	}
	output, err := s.execute(ctx, p.templateData(call.Request))
	if err != nil {
		return err
	}
	xfn.TraceOutput(ctx, output.text)
	documents, err := p.decode(ctx, output, func() bool { return !call.Secrets().Empty() })
	if err != nil {
		return err
	}
	warnOfGarbledValues(call, output.text, documents)
	return p.respond(call, documents)
}

func (p *program) scriptFor(origin *function.Origin, call *xfn.Call) parsed {
	switch source := p.in.Source; {
	case source == "Inline":
		return p.inline
	case source == "FileSystem":
		return p.fromFolder(origin, p.in.FileSystem.DirPath)
	case source == "" && origin != nil && origin.Program != "":
		return p.fromFolder(origin, embeddedDir)
	case source != "Environment":
		return parsed{err: fmt.Errorf("invalid input: source must be Inline, Environment or FileSystem, not %q", source)}
	}
	key := p.in.Environment.Key
	text, ok := object.AsString(object.Field(call.Request.GetContext(), xfn.EnvironmentKey, key))
	if !ok {
		return parsed{err: fmt.Errorf("the environment has no string under the key %q to use as the template", key)}
	}
	return p.others.Get(text, func() parsed { return p.parse(environmentSource(key, text)) })
}

// fromFolder reads once, since a function with an origin serves one step.
func (p *program) fromFolder(origin *function.Origin, dirPath string) parsed {
	return p.others.Get(dirPath, func() parsed {
		files, err := folderSource(origin, dirPath)
		if err != nil {
			return parsed{err: fmt.Errorf("cannot read the templates in %s: %w", dirPath, err)}
		}
		return p.parse(files)
	})
}

// setTTL lets the composite's annotation win over the input.
func (p *program) setTTL(call *xfn.Call) {
	call.TryTTL(p.in.TTL)
	if text, ok := object.AsString(object.Field(call.Composite(), "metadata", "annotations", ttlAnnotation)); ok && p.hasTTL {
		ttl, err := time.ParseDuration(text)
		if err != nil {
			call.Warnf("the annotation %s counts as zero: %v", ttlAnnotation, err)
		}
		call.SetTTL(ttl)
	}
}
