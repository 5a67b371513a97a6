package collection

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

// search finds a collection's matches in the informers' caches.
type search struct {
	pass   *watch.Pass
	target target.Target
	cluster.ObserveObjects
}

type findings struct {
	matches []*unstructured.Unstructured
	// missingOwner names the object of ownedBy, if it does not exist.
	missingOwner string
}

func (s search) run(ctx context.Context) (found findings, err error) {
	selector, err := metav1.LabelSelectorAsSelector(&s.Selector)
	if err != nil {
		return found, outcome.Blocked(outcome.InvalidSpec, "spec.observeObjects.selector: %w", err)
	}
	query := watch.Query{Labels: selector, Match: isNoMember}
	switch {
	case s.OwnedBy != nil:
		return s.descendants(ctx, query)
	case s.EventsAbout != nil:
		found.matches, err = s.events(ctx, query)
	default:
		found.matches, err = s.list(ctx, s.Namespace, query)
	}
	return found, err
}

// isNoMember keeps a collection of Objects from collecting members, without end.
func isNoMember(object *unstructured.Unstructured) bool {
	return object.GetKind() != "Object" || object.GetLabels()[cluster.MembershipLabel] == ""
}

func (s search) list(ctx context.Context, namespace string, query watch.Query) (all []*unstructured.Unstructured, err error) {
	kind := schema.FromAPIVersionAndKind(s.APIVersion, s.Kind)
	sources, err := s.target.Sources(kind, namespace)
	if err := cmp.Or(err, s.target.CheckSearch(kind)); err != nil {
		return nil, err
	}
	for _, source := range sources {
		some, err := s.pass.List(ctx, source, query)
		if err != nil {
			return nil, target.Explain(err)
		}
		all = append(all, some...)
	}
	return all, nil
}

// events matches by name, not by UID, so it finds the Events about an object that is gone.
func (s search) events(ctx context.Context, query watch.Query) ([]*unstructured.Unstructured, error) {
	subject, err := s.target.Source(schema.FromAPIVersionAndKind(s.EventsAbout.APIVersion, s.EventsAbout.Kind), s.Namespace)
	if err != nil {
		return nil, err
	}
	field := "regarding"
	if s.APIVersion == "v1" {
		field = "involvedObject"
	}
	query.Match = func(event *unstructured.Unstructured) bool {
		about, _ := event.Object[field].(map[string]any)
		apiVersion, _ := about["apiVersion"].(string)
		// The kubelet leaves the apiVersion out of the Events about its node.
		return about["name"] == s.EventsAbout.Name && about["kind"] == subject.Kind.Kind &&
			(apiVersion == "" || schema.FromAPIVersionAndKind(apiVersion, "").Group == subject.Kind.Group)
	}
	return s.list(ctx, cmp.Or(subject.Namespace, s.Namespace), query)
}

// newest returns at most limit objects. The choice depends on nothing but the
// objects, so it is the same in every pass and after a restart.
func newest(objects []*unstructured.Unstructured, limit int) []*unstructured.Unstructured {
	if len(objects) <= limit {
		return objects
	}
	// The API server writes these times in UTC, so they sort as text.
	created := func(o *unstructured.Unstructured) string {
		text, _, _ := unstructured.NestedString(o.Object, "metadata", "creationTimestamp")
		return text
	}
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int {
		if order := cmp.Compare(created(b), created(a)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(b.GetName(), a.GetName()), cmp.Compare(b.GetNamespace(), a.GetNamespace()))
	})
	return objects[:limit]
}
