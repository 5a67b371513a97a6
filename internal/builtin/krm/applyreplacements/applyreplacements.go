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
		return krm.WithPlaces(applyReplacements{kustomize5: release.AtLeast("v0.1.2")}.process)
	},
}

// applyReplacements follows the major version of kustomize that a release was built with.
type applyReplacements struct{ kustomize5 bool }

func (a applyReplacements) process(_ context.Context, list *function.ResourceList) error {
	replacements, err := a.readConfig(list.Config)
	if err != nil {
		return krm.ConfigError(list.Config, err)
	}
	if len(replacements) == 0 {
		list.Reportf(kpt.SeverityWarning, nil, "the config has no replacements")
		return nil
	}
	run := run{applyReplacements: a, list: list, items: make([]item, len(list.Items))}
	for i, r := range list.Items {
		run.items[i] = newItem(r)
	}
	for i, replacement := range replacements {
		if err := run.apply(replacement); err != nil {
			return fmt.Errorf("replacements[%d]: %w", i, err)
		}
	}
	list.Reportf(kpt.SeverityInfo, nil, "set %s", krm.Count(run.set, "field"))
	return nil
}

type run struct {
	applyReplacements
	list    *function.ResourceList
	items   []item
	set     int
	written krm.Writes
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
		run.list.Reportf(kpt.SeverityWarning, r, "%s is not created, as a null is in the way; write {} or [] there", path.text)
	case run.kustomize5:
		return errors.New("not found; set options.create to add it, or narrow the target's select")
	}
	for _, match := range matches {
		if err := run.written.Node(value); err != nil {
			return err
		}
		if err := run.assign(match, o, value); err != nil {
			return err
		}
		run.set++
	}
	return nil
}
