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
	"github.com/fnpipe/fnpipe/internal/base/english"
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
	run := run{applyReplacements: a, step: step, index: newIndex(step.Items, replacements)}
	for i, replacement := range replacements {
		if err := run.apply(replacement); err != nil {
			return fmt.Errorf("replacements[%d]: %w", i, err)
		}
	}
	step.Reportf(kpt.SeverityInfo, nil, "set %s", english.Count(run.set, "field"))
	return nil
}

type run struct {
	applyReplacements
	step  *krm.Step
	index *index
	set   int
}

func (run *run) apply(r replacement) error {
	value, err := run.sourceValue(r)
	if err != nil {
		return err
	}
	for _, t := range r.Targets {
		for _, item := range run.index.candidates(t.Select) {
			if !t.selects(item) {
				continue
			}
			for _, path := range t.paths {
				if err := run.copyTo(item.Resource, path, t.Options, value); err != nil {
					return krm.ResourceError(item.Resource, fmt.Errorf("field %q: %w", path.text, err))
				}
			}
			run.index.edited(item)
		}
	}
	return nil
}

func (run *run) sourceValue(r replacement) (*yamltree.Node, error) {
	if r.Source == nil {
		return untyped(*r.SourceValue), nil
	}
	var found *item
	for _, item := range run.index.candidates(&selector{identity: r.Source.identity}) {
		if !r.Source.selects(item.id) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("the source (%s) matches both %s and %s", r.Source.identity, found.Position(), item.Position())
		}
		found = item
	}
	if found == nil {
		return nil, fmt.Errorf("the source (%s) matches no resource", r.Source.identity)
	}
	value, err := run.read(r.Source, found)
	if err != nil {
		return nil, krm.ResourceError(found.Resource, fmt.Errorf("source field %q: %w", r.Source.path.text, err))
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
	if err != nil {
		return err
	}
	before := run.set
	for _, match := range matches {
		if match.Rest != nil {
			if err := run.copyIntoText(match, access, o, value); err != nil {
				return fmt.Errorf("%s %w", dotpath.Format(match.Path), err)
			}
			run.step.Depart(intoText, r, match.Path)
			continue
		}
		if err := run.step.Written.Node(value); err != nil {
			return err
		}
		if err := run.assign(r, match, o, value); err != nil {
			return err
		}
		if !krm.IsLocalConfig(r) {
			run.step.KeepNumbers(r, match.Path, match.Node)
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
	switch {
	case run.set > before:
	case o.Create && !strings.Contains(path.text, "*"):
		run.step.Reportf(kpt.SeverityWarning, r, "%s is not created, as its list has no such item", path.text)
	case run.kustomize5:
		return errors.New("not found; set options.create to add it, or narrow the target's select")
	}
	return nil
}
