package objects

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

const (
	// ownerAnnotation is on a resource that an Object will delete, and has the Object's NAMESPACE/NAME.
	ownerAnnotation = "fnpipe.dev/object"
	notOurs         = "OwnedByAnother"
	maxFieldManager = 128
)

// converge brings the resource into line as far as the policies allow, and reports it in the status.
func (r *run) converge(ctx context.Context, t target.Target) (live *unstructured.Unstructured, err error) {
	desired, err := r.desired(ctx, t)
	if err != nil {
		return nil, err
	}
	source, err := t.Source(desired.GroupVersionKind(), desired.GetNamespace())
	if err != nil {
		return nil, err
	}
	desired.SetNamespace(source.Namespace)
	if live, err = r.read(ctx, source, desired.GetName()); err != nil {
		return nil, err
	}
	written, err := r.manage(ctx, t, source, desired, live)
	if err != nil {
		r.observe(live, t)
		r.conditions.Set(outcome.Ready, false, "Unavailable", "the manifest is not applied")
		return nil, err
	}
	r.observe(written, t)
	r.judge(ctx, written)
	return written, nil
}

// manage makes the writes that are due, and returns the resource as it then is.
func (r *run) manage(ctx context.Context, t target.Target, source watch.Source, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	spec := &r.object.Spec
	mayWrite := live == nil && spec.Allows(cluster.ActionCreate) || live != nil && spec.Allows(cluster.ActionUpdate)
	if !mayWrite && !spec.Allows(cluster.ActionDelete) {
		return live, nil
	}
	if err := t.CheckWrite(source.Kind); err != nil {
		return nil, err
	}
	if spec.Allows(cluster.ActionDelete) {
		if err := r.claim(ctx, desired, live); err != nil {
			return nil, err
		}
	}
	if !mayWrite || live != nil && r.applied == watch.Fingerprint(desired, live) {
		return live, nil
	}
	written, err := r.write(ctx, source, desired.DeepCopy(), live)
	if err != nil {
		return nil, fmt.Errorf("apply %s %s: %w", desired.GetKind(), desired.GetName(), target.Explain(err))
	}
	written.SetManagedFields(nil)
	r.applied = watch.Fingerprint(desired, written)
	return written, nil
}

// claim makes this Object the one that deletes the resource, before anything is created.
func (r *run) claim(ctx context.Context, desired, live *unstructured.Unstructured) error {
	if err := r.checkFree(ctx, live); err != nil {
		return err
	}
	if err := unstructured.SetNestedField(desired.Object, r.key(), "metadata", "annotations", ownerAnnotation); err != nil {
		return outcome.Blocked(outcome.InvalidSpec, "the manifest's annotations are not an object")
	}
	return r.addRecord(ctx, desired)
}

// checkFree refuses a resource that has a controller, or that another Object still manages.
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

func ownerOf(live *unstructured.Unstructured) string { return live.GetAnnotations()[ownerAnnotation] }

func (r *run) key() string { return client.ObjectKeyFromObject(r.object).String() }

// write fails with a conflict, rather than act on it, if live is out of date in a way that matters.
func (r *run) write(ctx context.Context, source watch.Source, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	resources, err := source.Client()
	if err != nil {
		return nil, err
	}
	r.wrote = true
	if !r.object.Spec.Allows(cluster.ActionUpdate) {
		created, err := resources.Create(ctx, desired, metav1.CreateOptions{FieldManager: r.fieldManager()})
		if apierrors.IsAlreadyExists(err) {
			err = apierrors.NewConflict(schema.GroupResource{}, desired.GetName(), err)
		}
		return created, err
	}
	if live != nil {
		desired.SetUID(live.GetUID())
		if adopting := ownerOf(desired) != "" && ownerOf(live) != r.key(); adopting {
			desired.SetResourceVersion(live.GetResourceVersion())
		}
	}
	return resources.Apply(ctx, desired.GetName(), desired, metav1.ApplyOptions{FieldManager: r.fieldManager(), Force: live != nil})
}

func (r *run) fieldManager() string {
	const prefix = "fnpipe.dev/object/"
	if name := prefix + r.key(); len(name) <= maxFieldManager {
		return name
	}
	return fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(r.key())))
}

func fetch(ctx context.Context, source watch.Source, name string) (*unstructured.Unstructured, error) {
	found, err := source.Fetch(ctx, name)
	return found, target.Explain(err)
}
