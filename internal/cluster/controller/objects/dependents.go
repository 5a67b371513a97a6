package objects

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
)

// dependencyIndex finds the Objects that refer to an Object of their namespace.
const dependencyIndex = "dependencies"

func dependencies(o client.Object) (names []string) {
	object := o.(*cluster.Object)
	add := func(ref cluster.DependsOn) {
		if ref.APIVersion == cluster.GroupVersion.String() && ref.Kind == objectKind.Kind && cmp.Or(ref.Namespace, object.Namespace) == object.Namespace {
			names = append(names, ref.Name)
		}
	}
	for _, reference := range object.Spec.References {
		if reference.DependsOn != nil {
			add(*reference.DependsOn)
		}
		if reference.PatchesFrom != nil {
			add(reference.PatchesFrom.DependsOn)
		}
	}
	return names
}

// heldBy returns the Objects whose deletion may be waiting for this one.
func (r *reconciler) heldBy(ctx context.Context, dependent client.Object) (held []reconcile.Request) {
	for _, name := range dependencies(dependent) {
		key := client.ObjectKey{Namespace: dependent.GetNamespace(), Name: name}
		var dependency cluster.Object
		if r.client.Get(ctx, key, &dependency, client.UnsafeDisableDeepCopy) == nil && dependency.DeletionTimestamp != nil {
			held = append(held, reconcile.Request{NamespacedName: key})
		}
	}
	return held
}

// awaitDependents holds a deletion while another Object refers to this one. Those
// that this one refers to in turn do not count, or a cycle could never be deleted.
func (r *run) awaitDependents(ctx context.Context) error {
	var dependents cluster.ObjectList
	err := r.client.List(ctx, &dependents, client.InNamespace(r.object.Namespace), client.MatchingFields{dependencyIndex: r.object.Name}, client.UnsafeDisableDeepCopy)
	if err != nil || len(dependents.Items) == 0 {
		return err
	}
	needed := map[string]bool{}
	r.collectDependencies(ctx, r.object, needed)
	var holders []string
	for i := range dependents.Items {
		if name := dependents.Items[i].Name; !needed[name] {
			holders = append(holders, name)
		}
	}
	if len(holders) == 0 {
		return nil
	}
	return outcome.Blocked(outcome.Waiting, "Object %s refers to this one, and must be deleted first", slices.Min(holders))
}

func (r *run) collectDependencies(ctx context.Context, object *cluster.Object, names map[string]bool) {
	for _, name := range dependencies(object) {
		var next cluster.Object
		if !names[name] && r.client.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: name}, &next, client.UnsafeDisableDeepCopy) == nil {
			names[name] = true
			r.collectDependencies(ctx, &next, names)
		}
	}
}
