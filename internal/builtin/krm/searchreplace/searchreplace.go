// Package searchreplace is the catalog's search-replace function.
package searchreplace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "search-replace",
	Releases: []builtin.Release{"v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3"},
	KRM:      func(builtin.Release) function.KRM { return krm.WithPlaces(krm.Builtin(process)) },
}

func process(_ context.Context, step *krm.Step) error {
	q, err := readQuery(step.Config)
	if err != nil {
		return krm.ConfigError(step.Config, err)
	}
	s := search{query: q, step: step}
	edit := s.walk
	if q.target != nil {
		edit = s.put
	}
	for _, r := range step.Items {
		if q.ByFilePath != "" && !doublestar.MatchUnvalidated(q.ByFilePath, r.Path) {
			continue
		}
		if err := edit(r); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	step.Reportf(kpt.SeverityInfo, nil, "matched %s", english.Count(s.matched, "field"))
	return nil
}

type search struct {
	*query
	step    *krm.Step
	matched int
}

var kptfileFields = []string{"metadata", "upstream", "upstreamLock", "info", "pipeline", "inventory", "status"}

// put sets the one field that the query names, creating it if need be.
func (s *search) put(r *resource.Resource) error {
	if r.Kind() == kpt.Kind && !slices.Contains(kptfileFields, s.pattern[0]) {
		s.step.Depart("created no field that a Kptfile cannot have", r, nil)
		return nil
	}
	matches, err := s.target.Find(r.Root, dotpath.Create)
	for _, match := range matches {
		s.step.DepartOnWay(r, match)
		s.step.Retype(r, match.Path, match.Node, s.PutValue)
		s.matched++
	}
	return cmp.Or(err, s.step.Written.Text(len(matches), s.PutValue))
}

// pathAnnotation is where the release sees a resource's file.
var pathAnnotation = []yamltree.PathStep{
	{Key: "metadata", Index: -1}, {Key: "annotations", Index: -1}, {Key: resource.LegacyPathAnnotation, Index: -1},
}

// isOwnConfig reports whether a field is an entry of the step's own config, which
// is among the resources. A by-value always matches itself.
func (s *search) isOwnConfig(path []yamltree.PathStep, n *yamltree.Node) bool {
	if len(path) < 2 {
		return false
	}
	owner, given := path[len(path)-2].Key, s.step.Config.Root.Get("data", path[len(path)-1].Key)
	return (owner == "configMap" || owner == "data") && given != nil && given.Text() == n.Text()
}

func (s *search) walk(r *resource.Resource) (err error) {
	if s.PutValue != "" && r.Annotation(resource.LegacyPathAnnotation) == "" && s.matchesScalar(pathAnnotation, r.Path) {
		s.step.Depart("did not rename a file whose name matches", r, nil)
	}
	r.Root.Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		switch {
		case err != nil:
		case n.Kind() == yamltree.Scalar && s.matchesScalar(path, n.Text()):
			if err = s.found(r, path, n); err != nil {
				err = fmt.Errorf("%s: %w", dotpath.Format(path), err)
			}
		case n.Kind() == yamltree.Sequence && s.PutComment != "" && n.Len() > 0 && path[len(path)-1].Index < 0 && s.matchesPath(path):
			n.SetComment(s.PutComment)
			err = s.step.Written.Text(1, s.PutComment)
			s.matched++
		}
		return err == nil
	})
	return err
}

func (s *search) newText(template, old string) (string, error) {
	text, err := s.expand(template, old)
	return text, cmp.Or(err, s.step.Written.Text(1, text))
}

func (s *search) found(r *resource.Resource, path []yamltree.PathStep, n *yamltree.Node) error {
	if s.PutValue+s.PutComment != "" && s.isOwnConfig(path, n) {
		s.step.Depart("left the step's own config alone", r, path)
		return nil
	}
	s.matched++
	old := n.Text()
	if s.PutValue == "" && s.PutComment == "" {
		s.step.Reportf(kpt.SeverityInfo, r, "found %q", old)
		s.step.Results[len(s.step.Results)-1].Field = &kpt.Field{Path: dotpath.Format(path)}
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
		s.step.Retype(r, path, n, value)
	}
	return nil
}
