// Package applyreplacements is the catalog's apply-replacements function, which
// runs kustomize's replacements.
package applyreplacements

import (
	"context"
	"errors"
	"fmt"
	"strings"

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
	ID:       "apply-replacements",
	Releases: []builtin.Release{"v0.1.1", "v0.1.5"},
	KRM: func(release builtin.Release) function.KRM {
		return krm.WithPlaces(krm.Builtin(applyReplacements{kustomize5: release.AtLeast("v0.1.2")}.process))
	},
}

// applyReplacements follows the major version of kustomize that a release was built with.
type applyReplacements struct{ kustomize5 bool }

func (a applyReplacements) process(_ context.Context, step *krm.Step) error {
	replacements, err := a.readConfig(step.Config)
	if err != nil {
		return krm.ConfigError(step.Config, err)
	}
	if len(replacements) == 0 {
		step.Reportf(kpt.SeverityWarning, nil, "the config has no replacements")
		return nil
	}
	run := run{applyReplacements: a, step: step, items: make([]item, len(step.Items))}
	for i, r := range step.Items {
		run.items[i] = newItem(r)
	}
	for i, replacement := range replacements {
		if err := run.apply(replacement); err != nil {
			return fmt.Errorf("replacements[%d]: %w", i, err)
		}
	}
	step.Reportf(kpt.SeverityInfo, nil, "set %s", krm.Count(run.set, "field"))
	return nil
}

type run struct {
	applyReplacements
	step  *krm.Step
	items []item
	set   int
}

// item is a resource with its identity at hand, as every selector tests every resource.
type item struct {
	*resource.Resource
	id identity
}

func newItem(r *resource.Resource) item {
	return item{r, identity{krm.TypeOf(r), r.Name(), r.Namespace()}}
}

func (run *run) apply(r replacement) error {
	value, err := run.sourceValue(r)
	if err != nil {
		return err
	}
	for _, t := range r.Targets {
		for i, item := range run.items {
			if !t.selects(item) {
				continue
			}
			for _, path := range t.paths {
				if err := run.copyTo(item.Resource, path, t.Options, value); err != nil {
					return krm.ResourceError(item.Resource, fmt.Errorf("field %q: %w", path.text, err))
				}
			}
			run.items[i] = newItem(item.Resource)
		}
	}
	return nil
}

func (run *run) sourceValue(r replacement) (*yamltree.Node, error) {
	if r.Source == nil {
		return untyped(*r.SourceValue), nil
	}
	var found *resource.Resource
	for _, item := range run.items {
		if !r.Source.selects(item.id) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("the source (%s) matches both %s and %s", r.Source.identity, found.Position(), item.Position())
		}
		found = item.Resource
	}
	if found == nil {
		return nil, fmt.Errorf("the source (%s) matches no resource", r.Source.identity)
	}
	value, err := r.Source.read(found.Root)
	if err != nil {
		return nil, krm.ResourceError(found, fmt.Errorf("source field %q: %w", r.Source.path.text, err))
	}
	return value, nil
}

func (run *run) copyTo(r *resource.Resource, path path, o options, value *yamltree.Node) error {
	access := dotpath.Edit
	if o.Create {
		access = dotpath.Create
		// Upstream never meets null annotations, as kpt has put its own there.
		if strings.HasPrefix(path.text, "metadata.annotations.") {
			if _, err := r.Root.EnsureMap("metadata", "annotations"); err != nil {
				return err
			}
		}
	}
	matches, err := path.Find(r.Root, access)
	switch {
	case err != nil:
		return err
	case len(matches) > 0:
	case o.Create && !strings.Contains(path.text, "*"):
		run.step.Reportf(kpt.SeverityWarning, r, "%s is not created, as its list has no such item", path.text)
	case run.kustomize5:
		return errors.New("not found; set options.create to add it, or narrow the target's select")
	}
	for _, match := range matches {
		if err := run.step.Written.Node(value); err != nil {
			return err
		}
		if err := run.assign(r, match, o, value); err != nil {
			return err
		}
		run.step.DepartOnWay(r, match)
		for _, key := range match.Keys {
			run.step.KeepStrings(r, key.Path, key.Node)
		}
		if match.AppendedTo != nil && dropRepeatedLast(match.AppendedTo) {
			run.step.Depart(notTwice, r, match.Path)
		}
		run.set++
	}
	return nil
}
