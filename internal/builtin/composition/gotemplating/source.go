package gotemplating

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/function"
)

const (
	// rootName is what the releases call the template.
	rootName  = "manifests"
	separator = "\n---\n"
)

// source is a template's text, and where the user wrote each part of it.
type source struct {
	text  strings.Builder
	lines int
	parts []part
}

// part is a file, or else the string at a path of the input.
type part struct {
	file string
	path []string
	// first is its first line in the whole text, and count how many it has.
	first, count int
}

// add joins a part to those before it, as a document of its own.
func (s *source) add(p part, text string) *source {
	if len(s.parts) > 0 {
		s.write(separator)
	}
	p.first, p.count = s.lines+1, 1+strings.Count(strings.TrimSuffix(text, "\n"), "\n")
	s.parts = append(s.parts, p)
	s.write(text)
	return s
}

func (s *source) write(text string) {
	s.text.WriteString(text)
	s.lines += strings.Count(text, "\n")
}

// position says where the user wrote a line of the text.
func (s *source) position(ctx context.Context, line int) string {
	p := s.parts[max(0, sort.Search(len(s.parts), func(i int) bool { return s.parts[i].first > line })-1)]
	line = min(line-p.first+1, p.count)
	if p.file != "" {
		return p.file + ":" + strconv.Itoa(line)
	}
	return function.OriginOf(ctx).Position(line, p.path...)
}

var ownPosition = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:template: |(started at ))` + rootName + `:(\d+)(?::\d+)?(?:(: )executing "` + rootName + `" )?`)
})

// explain restates an error of text/template with the user's own positions.
func (s *source) explain(ctx context.Context, err error) error {
	return errors.New(ownPosition().ReplaceAllStringFunc(err.Error(), func(found string) string {
		groups := ownPosition().FindStringSubmatch(found)
		line, _ := strconv.Atoi(groups[2])
		return groups[1] + s.position(ctx, line) + groups[3]
	}))
}

func inlineSource(in *input) *source {
	s := &source{}
	if in.Inline.Template != "" {
		return s.add(part{path: []string{"inline", "template"}}, in.Inline.Template)
	}
	for i, text := range in.Inline.Templates {
		s.add(part{path: []string{"inline", "templates", strconv.Itoa(i)}}, text)
	}
	return s
}

func environmentSource(key, text string) *source {
	return new(source).add(part{file: fmt.Sprintf("the environment's %q", key)}, text)
}
