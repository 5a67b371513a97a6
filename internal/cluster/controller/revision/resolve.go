package revision

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// meaningful are the annotations of a Function that count in a cluster. Others say how to run it on a workstation.
var meaningful = []string{
	crossplane.ProtocolAnnotation, crossplane.MemoryAnnotation, crossplane.CPUAnnotation, crossplane.TimeoutAnnotation, crossplane.PreferAnnotation,
}

// functionOf returns what a functionRef leads to, as yet with no release. With no Function, the name is a function ID.
func functionOf(name string, o *unstructured.Unstructured) cluster.ResolvedFunction {
	fn := cluster.ResolvedFunction{Name: name}
	if o != nil {
		fn.Package, fn.Annotations = text(o.Object, "spec", "package"), o.GetAnnotations()
		maps.DeleteFunc(fn.Annotations, func(key, _ string) bool { return !slices.Contains(meaningful, key) })
	}
	return fn
}

// Content is what a revision runs.
type Content struct {
	Composition *crossplane.Composition
	// Functions has an entry for each step.
	Functions []cluster.ResolvedFunction
}

// decode reads a manifest as "fnpipe compose" does.
func decode(manifest, into any) error {
	tree, err := yamltree.FromValue(manifest)
	if err != nil {
		return err
	}
	return tree.Decode(into)
}

func compositionOf(name string, recipe any) (*crossplane.Composition, error) {
	c := &crossplane.Composition{APIVersion: crossplane.OwnAPIVersion, Metadata: crossplane.Metadata{Name: name}}
	return c, decode(recipe, &c.Spec)
}

// Content decodes the revision.
func (e *Entry) Content() (c Content, err error) {
	o := e.Object.Object
	if c.Composition, err = compositionOf(text(o, "spec", "compositionName"), field(o, "spec", "composition")); err == nil {
		err = decode(field(o, "spec", "functions"), &c.Functions)
	}
	if err == nil && len(c.Functions) != len(c.Composition.Spec.Pipeline) {
		err = fmt.Errorf("it has %d functions for %d steps", len(c.Functions), len(c.Composition.Spec.Pipeline))
	}
	if err != nil {
		return c, fmt.Errorf("the CompositionRevision %s: %w", e.Name, err)
	}
	return c, nil
}

// Describe returns what a pass needs to know of a revision with this content.
func (c Content) Describe(name string) xr.Revision {
	r := xr.Revision{Name: name, Packages: []string{}}
	var releases []executor.Release
	for _, fn := range c.Functions {
		if releases = append(releases, executor.Release{Version: fn.Version, Digests: fn.Digests}); fn.Package != "" {
			r.Packages = append(r.Packages, fn.Package)
		}
	}
	r.Releases = xr.Digest(releases)
	return r
}

// Plan plans the steps, each pinned to its release if it has one.
func (c Content) Plan(ctx context.Context, planner *plan.Planner) ([]plan.Choice, error) {
	steps, err := compose.Steps(c.Composition, func(name string) (fn crossplane.Function, _ error) {
		fn.Metadata.Name = name
		if i := slices.IndexFunc(c.Functions, func(f cluster.ResolvedFunction) bool { return f.Name == name }); i >= 0 {
			fn.Metadata.Annotations, fn.Spec.Package = c.Functions[i].Annotations, c.Functions[i].Package
		}
		return fn, nil
	})
	if err != nil {
		return nil, err
	}
	for i, step := range steps {
		release, tag := executor.Release{Version: c.Functions[i].Version, Digests: c.Functions[i].Digests}, step.Function.Tag
		// A FunctionConfig can give a builtin any tag, and a lock would refuse such a release.
		if len(release.Digests) == 0 && (release.Version == "" || !tag.IsLiteral() && !tag.Admits(release.Version)) {
			continue
		}
		if steps[i].Lock, err = plan.NewLock([]plan.Choice{{Step: step, Offer: &executor.Offer{Release: release}}}, nil); err != nil {
			return nil, err
		}
	}
	return planner.Plan(ctx, steps)
}

// resolve returns the functions, each with the release that it would get now.
func (c Content) resolve(ctx context.Context, planner *plan.Planner) ([]cluster.ResolvedFunction, error) {
	choices, err := c.Plan(ctx, planner)
	if err != nil {
		return nil, err
	}
	resolved := slices.Clone(c.Functions)
	for i, choice := range choices {
		resolved[i].Version, resolved[i].Digests = choice.Offer.Version, choice.Offer.Digests
	}
	return resolved, nil
}
