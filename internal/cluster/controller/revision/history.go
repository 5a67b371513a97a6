package revision

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

const defaultHistoryLimit = 10

// Entry is a CompositionRevision, of which only what a choice needs is decoded.
type Entry struct {
	Name      string
	Number    int64
	Labels    labels.Set
	Withdrawn bool
	Object    *unstructured.Unstructured
}

// History has the revisions of one Composition, newest first.
type History []*Entry

// ReadHistory reads and watches the revisions of a Composition.
func ReadHistory(ctx context.Context, reads *watch.Pass, c *watch.Cluster, composition string) (History, error) {
	listed, err := reads.List(ctx, ownSource(c, crossplane.RevisionKind), watch.Query{Match: func(o *unstructured.Unstructured) bool {
		return text(o.Object, "spec", "compositionName") == composition
	}})
	h := make(History, len(listed))
	for i, o := range listed {
		h[i] = &Entry{Name: o.GetName(), Labels: o.GetLabels(), Withdrawn: text(o.Object, "metadata", "annotations", cluster.WithdrawnAnnotation) == "true", Object: o}
		h[i].Number, _, _ = unstructured.NestedInt64(o.Object, "spec", "revision")
	}
	slices.SortStableFunc(h, func(a, b *Entry) int { return cmp.Compare(b.Number, a.Number) })
	return h, err
}

// For leaves out the revisions from when the Composition was for another kind or version.
func (h History) For(kind schema.GroupVersionKind) History {
	return slices.DeleteFunc(slices.Clone(h), func(e *Entry) bool { return !refersTo(kind, e.Object, "spec", "composition") })
}

// find returns nil for a name that it lacks.
func (h History) find(name string) *Entry {
	if i := slices.IndexFunc(h, func(e *Entry) bool { return e.Name == name }); i >= 0 {
		return h[i]
	}
	return nil
}

// latest returns the newest that has some labels and is not withdrawn, or nil.
func (h History) latest(selector labels.Set) *Entry {
	if i := slices.IndexFunc(h, func(e *Entry) bool { return !e.Withdrawn && e.matches(selector) }); i >= 0 {
		return h[i]
	}
	return nil
}

func (e *Entry) matches(selector labels.Set) bool {
	return selector.AsSelectorPreValidated().Matches(e.Labels)
}

// surplus returns the revisions past the limit that nothing uses, rolls out or could be rolled back to.
func (h History) surplus(limit int32, status cluster.CompositionStatus) (old History) {
	needed := map[string]bool{status.LatestRevision: true}
	for _, use := range status.InUse {
		needed[use.Revision] = true
	}
	for _, r := range status.Rollouts {
		needed[r.Revision], needed[r.Stable] = true, true
	}
	for _, e := range h[min(len(h), int(cmp.Or(limit, defaultHistoryLimit))):] {
		if !needed[e.Name] {
			old = append(old, e)
		}
	}
	return old
}

// IsFor reports whether a Composition is for a kind, at that version.
func IsFor(kind schema.GroupVersionKind, composition *unstructured.Unstructured) bool {
	return refersTo(kind, composition, "spec")
}

func refersTo(kind schema.GroupVersionKind, o *unstructured.Unstructured, recipe ...string) bool {
	ref, _ := field(o.Object, append(recipe, "compositeTypeRef")...).(map[string]any)
	return ref["kind"] == kind.Kind && ref["apiVersion"] == kind.GroupVersion().String()
}

func ownSource(c *watch.Cluster, kind string) watch.Source {
	return watch.Source{Cluster: c, Kind: cluster.GroupVersion.WithKind(kind)}
}

func field(o map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o, path...)
	return value
}

func text(o map[string]any, path ...string) string {
	value, _ := field(o, path...).(string)
	return value
}
