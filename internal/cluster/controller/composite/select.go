package composite

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/revision"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// newRevisions returns the controller of the kind's Compositions.
func (k *kind) newRevisions() *revision.Controller {
	sources := []watch.Source{k.sourceOf(k.gvk, "")}
	if len(k.Namespaces) > 0 && k.namespaced() {
		sources = nil
		for _, namespace := range k.Namespaces {
			sources = append(sources, k.sourceOf(k.gvk, namespace))
		}
	}
	return revision.New(revision.Options{
		Informers: k.Informers, Cluster: k.Cluster, Events: k.events, Planner: k.planner.Load, Interval: k.RolloutInterval,
		Kind: k.gvk, Definition: k.definition, Sources: sources, Composites: k.client,
	})
}

// isProgress reports whether a change is only that of a rollout's counts, for which no pipeline need run.
func isProgress(change watch.Change) bool {
	return change.Source.Kind == cluster.GroupVersion.WithKind(crossplane.CompositionKind) && revision.IsProgress(change.Old, change.New)
}

// Select returns the XR's Composition as its revision has it, but with the approvals that it has now.
func (p *pass) Select(ctx context.Context, composite *structpb.Struct) (*crossplane.Composition, error) {
	replaced := xr.Replaced(composite, p.definition)
	live, err := p.selectComposition(ctx, composite, replaced)
	if err != nil {
		return nil, err
	}
	history, err := revision.ReadHistory(ctx, p.reads, p.Cluster, live.GetName())
	if err != nil {
		return nil, explain(err)
	}
	settings := revision.SettingsOf(p.stored, p.definition)
	if settings.Revision == "" && replaced != nil && replaced.Composition == live.GetName() {
		settings.Revision = replaced.Revision
	}
	choice, err := revision.StateOf(live).Choose(history.For(p.gvk), settings)
	if errors.Is(err, revision.ErrPending) {
		return nil, xr.ErrStale
	} else if err != nil {
		return nil, err
	}
	if p.selected, err = p.pipelines.of(choice.Entry); err != nil {
		return nil, err
	}
	p.superseded = choice.Superseded
	approved := *p.selected.Composition
	approved.Metadata.Annotations = live.GetAnnotations()
	return &approved, nil
}

// selectComposition takes the first by name of the Compositions that suit the XR, or the one that it had before it was replaced.
func (p *pass) selectComposition(ctx context.Context, composite *structpb.Struct, replaced *xr.Record) (*unstructured.Unstructured, error) {
	gvk := p.gvk
	listed, err := p.reads.List(ctx, p.sourceOf(cluster.GroupVersion.WithKind(crossplane.CompositionKind), ""),
		watch.Query{Match: func(o *unstructured.Unstructured) bool { return revision.IsFor(gvk, o) }})
	if err != nil {
		return nil, err
	}
	candidates := make([]*crossplane.Composition, len(listed))
	for i, o := range listed {
		candidates[i] = &crossplane.Composition{Metadata: crossplane.Metadata{Name: o.GetName(), Labels: o.GetLabels()}}
		candidates[i].Spec.CompositeTypeRef = crossplane.TypeReference{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind}
	}
	matches, err := compose.Select(composite, p.definition, candidates)
	if err != nil {
		return nil, err
	}
	chosen := slices.IndexFunc(matches, func(c *crossplane.Composition) bool {
		return replaced != nil && c.Metadata.Name == replaced.Composition
	})
	if chosen < 0 && len(matches) > 1 {
		p.notef("SelectComposition", "%d Compositions suit it; using %s", len(matches), matches[0].Metadata.Name)
	}
	return listed[slices.Index(candidates, matches[max(0, chosen)])], nil
}

// Revision describes the one that Select chose.
func (p *pass) Revision() xr.Revision {
	described := p.selected.described
	described.Superseded = p.superseded
	return described
}
