package objects

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

// An Object's marks have its NAMESPACE/NAME, and so hold for its namesake from a backup.
const (
	// ownerAnnotation is on a resource that an Object will delete.
	ownerAnnotation = "fnpipe.dev/object"
	// makerAnnotation is on a resource that an Object made, and will leave.
	makerAnnotation = "fnpipe.dev/made-by"
)

const notOurs = "OwnedByAnother"

func (r *run) key() string { return client.ObjectKeyFromObject(r.object).String() }

func ownerOf(live *unstructured.Unstructured) string { return live.GetAnnotations()[ownerAnnotation] }

func (r *run) isMarked(live *unstructured.Unstructured) bool {
	return ownerOf(live) == r.key() || live.GetAnnotations()[makerAnnotation] == r.key()
}

// isManaged outlasts the marks, which "kubectl replace" drops.
func (r *run) isManaged(live *unstructured.Unstructured) bool {
	return r.object.Status.AtProvider.ManagedUID == string(live.GetUID()) && live.GetUID() != ""
}

func (r *run) noteManaged(live *unstructured.Unstructured) {
	if live != nil {
		r.object.Status.AtProvider.ManagedUID = string(live.GetUID())
	}
}

func (r *run) invitedBy(live *unstructured.Unstructured, annotation string) bool {
	return cluster.Invites(live.GetAnnotations()[annotation], objectKind.Kind, r.object.Name)
}

// altersExisting reports whether the policies would change or delete a resource that is already there.
func (r *run) altersExisting() bool {
	return r.object.Spec.Allows(cluster.ActionUpdate) || r.object.Spec.Allows(cluster.ActionDelete)
}

// isOurs reports whether the Object made the resource, has taken it over, or is invited to.
func (r *run) isOurs(ctx context.Context, source watch.Source, live *unstructured.Unstructured) (bool, error) {
	switch {
	case live == nil || r.isMarked(live) || r.isManaged(live):
		return true, nil
	case r.altersExisting() && (r.invitedBy(live, cluster.AdoptAnnotation) || r.lastSucceededWith(live)):
		return true, nil
	case r.altersExisting() || r.object.Spec.Allows(cluster.ActionCreate) && live.GroupVersionKind() == target.SecretKind:
		return r.hasFieldsIn(ctx, source, live)
	}
	return false, nil
}

// lastSucceededWith reports whether the last pass had the same spec and resource, and was not refused.
func (r *run) lastSucceededWith(live *unstructured.Unstructured) bool {
	var seen metav1.PartialObjectMetadata
	shown := r.object.Status.AtProvider.Manifest
	return shown != nil && r.conditions.Holds(outcome.Synced) && json.Unmarshal(shown.Raw, &seen) == nil && seen.UID == live.GetUID()
}

// hasFieldsIn looks for the Object among the resource's field managers, which no cache keeps.
func (r *run) hasFieldsIn(ctx context.Context, source watch.Source, live *unstructured.Unstructured) (bool, error) {
	resources, err := source.Client()
	if err != nil {
		return false, err
	}
	whole, err := resources.Get(ctx, live.GetName(), metav1.GetOptions{})
	if err != nil {
		return false, target.Explain(client.IgnoreNotFound(err))
	}
	isOwn := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == r.fieldManager() }
	return whole.GetUID() == live.GetUID() && slices.ContainsFunc(whole.GetManagedFields(), isOwn), nil
}

// claim refuses a resource that is not the Object's to have. Otherwise it marks the manifest
// and, before anything is created, records what the Object will have to delete.
func (r *run) claim(ctx context.Context, desired, live *unstructured.Unstructured, ours bool) error {
	deletes := r.object.Spec.Allows(cluster.ActionDelete)
	if deletes {
		if err := r.checkFree(ctx, live); err != nil {
			return err
		}
	}
	if !ours {
		return r.uninvited(live)
	}
	switch {
	case deletes:
		if err := r.mark(desired, ownerAnnotation); err != nil {
			return err
		}
		return r.addRecord(ctx, desired)
	case live == nil || r.isMarked(live):
		return r.mark(desired, makerAnnotation)
	}
	return nil
}

func (r *run) uninvited(live *unstructured.Unstructured) error {
	return outcome.Blocked(notOurs, "%s %s exists, and this Object did not make it; to let it take over, annotate that with %s=Object/%s",
		live.GetKind(), live.GetName(), cluster.AdoptAnnotation, r.object.Name)
}

func (r *run) mark(desired *unstructured.Unstructured, annotation string) error {
	if err := unstructured.SetNestedField(desired.Object, r.key(), "metadata", "annotations", annotation); err != nil {
		return outcome.Blocked(outcome.InvalidSpec, "the manifest's annotations are not an object")
	}
	return nil
}

// checkFree refuses a resource that has a controller, or that another Object will still delete.
func (r *run) checkFree(ctx context.Context, live *unstructured.Unstructured) error {
	if live == nil || ownerOf(live) == r.key() {
		return nil
	}
	const advice = "to share it, leave Delete out of spec.managementPolicies"
	if controller := metav1.GetControllerOfNoCopy(live); controller != nil {
		return outcome.Blocked(notOurs, "%s %s is controlled by %s %s; %s", live.GetKind(), live.GetName(), controller.Kind, controller.Name, advice)
	}
	namespace, name, _ := strings.Cut(ownerOf(live), "/")
	if namespace == "" || name == "" {
		return nil
	}
	other, err := r.pass.Get(ctx, r.targets.Local(objectKind, namespace), name)
	if err != nil || other == nil || other.GetAnnotations()[recordsAnnotation] == "" {
		return err
	}
	return outcome.Blocked(notOurs, "%s %s is managed by Object %s; %s", live.GetKind(), live.GetName(), ownerOf(live), advice)
}

// mayDelete does not take a record's word, since a tenant can write one.
func (r *run) mayDelete(live *unstructured.Unstructured) bool {
	owner := ownerOf(live)
	return owner == r.key() || owner == "" && (r.isManaged(live) || r.isMarked(live)) && metav1.GetControllerOfNoCopy(live) == nil
}
