// Package searchreplace is the catalog's search-replace function.
package searchreplace

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "search-replace",
	Releases: []builtin.Release{"v0.2.0", "v0.2.1"},
	KRM:      func(builtin.Release) function.KRM { return krm.WithPlaces(process) },
}

func process(_ context.Context, list *function.ResourceList) error {
	q, err := readQuery(list.Config)
	if err != nil {
		return krm.ConfigError(list.Config, err)
	}
	s := search{query: q, list: list}
	edit := s.walk
	if q.target != nil {
		edit = s.put
	}
	for _, r := range list.Items {
		if q.ByFilePath != "" && !doublestar.MatchUnvalidated(q.ByFilePath, r.Path) {
			continue
		}
		if err := edit(r); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	list.Reportf(kpt.SeverityInfo, nil, "matched %s", krm.Count(s.matched, "field"))
	return nil
}

type search struct {
	*query
	list    *function.ResourceList
	matched int
	written krm.Writes
}

// put sets the one field that the query names, creating it if need be.
func (s *search) put(r *resource.Resource) error {
	matches, err := s.target.Find(r.Root, dotpath.Create)
	for _, match := range matches {
		krm.Retype(match.Node, match.Path, s.PutValue)
		s.matched++
	}
	return cmp.Or(err, s.written.Text(len(matches), s.PutValue))
}

func (s *search) walk(r *resource.Resource) (err error) {
	r.Root.Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		switch {
		case err != nil:
		case n.Kind() == yamltree.Scalar && s.matchesScalar(path, n.Text()):
			if err = s.found(r, path, n); err != nil {
				err = fmt.Errorf("%s: %w", dotpath.Format(path), err)
			}
		case n.Kind() == yamltree.Sequence && s.PutComment != "" && n.Len() > 0 && path[len(path)-1].Index < 0 && s.matchesPath(path):
			n.SetComment(s.PutComment)
			err = s.written.Text(1, s.PutComment)
			s.matched++
		}
		return err == nil
	})
	return err
}

func (s *search) newText(template, old string) (string, error) {
	text, err := s.expand(template, old)
	return text, cmp.Or(err, s.written.Text(1, text))
}

func (s *search) found(r *resource.Resource, path []yamltree.PathStep, n *yamltree.Node) error {
	s.matched++
	old := n.Text()
	if s.PutValue == "" && s.PutComment == "" {
		s.list.Reportf(kpt.SeverityInfo, r, "found %q", old)
		s.list.Results[len(s.list.Results)-1].Field = &kpt.Field{Path: dotpath.Format(path)}
	}
	if s.PutComment != "" {
		comment, err := s.newText(s.PutComment, old)
		if err != nil {
			return err
		}
		n.SetComment(comment)
	}
	if s.PutValue != "" {
		value, err := s.newText(s.PutValue, old)
		if err != nil {
			return err
		}
		krm.Retype(n, path, value)
	}
	return nil
}
