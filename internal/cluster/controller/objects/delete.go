package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/installation"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

// releaseIfUninstalling lets an Object that goes with its CRD leave its resource, even if it is paused.
func (r *run) releaseIfUninstalling(ctx context.Context) (released bool, err error) {
	if r.object.DeletionTimestamp == nil || !controllerutil.ContainsFinalizer(r.object, finalizer) {
		return false, nil
	}
	if withdrawn, err := installation.Withdrawn(ctx, r.live, installation.Objects); !withdrawn {
		return false, err
	}
	log.FromContext(ctx).Info("leaving the resources, since the CRD of Objects is being deleted", "resources", r.object.Annotations[recordsAnnotation])
	if err := r.freeSecret(ctx); err != nil && !apierrors.IsForbidden(err) {
		return false, err
	}
	return true, r.setRecords(ctx, nil)
}

// finalize deletes what the Object recorded. It returns nil once the finalizer is off.
func (r *run) finalize(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(r.object, finalizer) {
		return nil
	}
	r.conditions.Set(outcome.Ready, false, "Deleting", "")
	if err := r.awaitDependents(ctx); err != nil {
		return err
	}
	for _, recorded := range recordsOf(r.object) {
		gone, err := r.remove(ctx, recorded, nil)
		if err != nil && r.wentWithNamespace(ctx, recorded, err) {
			log.FromContext(ctx).Info("leaving a resource, since the right to delete it went with the Object's namespace", "resource", recorded, "error", err.Error())
			continue
		} else if err != nil {
			return fmt.Errorf("cannot delete %s %s (to leave it, take Delete out of spec.managementPolicies): %w", recorded.Kind, recorded.Name, err)
		}
		if !gone {
			return outcome.Blocked(outcome.Waiting, "%s %s is being deleted", recorded.Kind, recorded.Name)
		}
	}
	return r.setRecords(ctx, nil)
}

// wentWithNamespace reports whether the Object's namespace is being deleted, and a failure is for want
// of what that takes along: a RoleBinding, a ServiceAccount or a config. None can be put back.
func (r *run) wentWithNamespace(ctx context.Context, recorded record, failure error) bool {
	lostConfig := recorded.Config.Kind == cluster.ProviderConfigKind && outcome.Reason(failure) == outcome.BadConfig
	if !lostConfig && !apierrors.IsForbidden(failure) && !apierrors.IsUnauthorized(failure) {
		return false
	}
	var namespace corev1.Namespace
	return r.live.Get(ctx, client.ObjectKey{Name: r.object.Namespace}, &namespace) == nil && namespace.DeletionTimestamp != nil
}

// retire deletes the resources that the manifest named before it named the current one.
func (r *run) retire(ctx context.Context, current *unstructured.Unstructured) error {
	records := recordsOf(r.object)
	if len(records) < 2 || current == nil {
		return nil
	}
	last := len(records) - 1
	for _, former := range records[:last] {
		if _, err := r.remove(ctx, former, current); err != nil {
			return fmt.Errorf("cannot delete the former %s %s (to leave it, remove the annotation %s): %w", former.Kind, former.Name, recordsAnnotation, err)
		}
	}
	return r.setRecords(ctx, records[last:])
}

// remove starts the deletion of a recorded resource, and reports whether nothing of
// ours is left of it. It spares keep, which another version or config may also name.
func (r *run) remove(ctx context.Context, recorded record, keep *unstructured.Unstructured) (gone bool, err error) {
	source, err := r.locate(ctx, recorded)
	if meta.IsNoMatchError(err) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if _, err := r.read(ctx, source, recorded.Name); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	// The cache may not have a resource that was only just created.
	live, err := fetch(ctx, source, recorded.Name)
	if err != nil {
		return false, err
	}
	if live == nil || !r.mayDelete(live) || keep != nil && keep.GetUID() == live.GetUID() {
		return true, nil
	}
	if live.GetDeletionTimestamp() != nil {
		return false, nil
	}
	if err := r.checkUnreleased(ctx); err != nil {
		return false, err
	}
	if err := r.delete(ctx, source, live); err != nil {
		return apierrors.IsNotFound(err), target.Explain(client.IgnoreNotFound(err))
	}
	why := "the Object is being deleted"
	if keep != nil {
		why = "the manifest names another resource"
	}
	r.deletions.Inc()
	log.FromContext(ctx).Info("deleted a resource", "resource", recorded, "uid", live.GetUID(), "why", why)
	live, err = fetch(ctx, source, recorded.Name)
	return live == nil && err == nil, err
}

// checkUnreleased fails if the cache's Object has in truth been finalized. A resource
// that bears its marks is then a new one, such as a restored backup.
func (r *run) checkUnreleased(ctx context.Context) error {
	var now cluster.Object
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(r.object), &now); client.IgnoreNotFound(err) != nil {
		return err
	}
	if now.UID != r.object.UID || !controllerutil.ContainsFinalizer(&now, finalizer) {
		return apierrors.NewConflict(schema.GroupResource{}, r.object.Name, errors.New("the Object has let go of its resources"))
	}
	return nil
}

func (r *run) locate(ctx context.Context, recorded record) (watch.Source, error) {
	var ref *cluster.ProviderConfigReference
	if recorded.Config.Name != "" {
		ref = &recorded.Config
	}
	t, err := r.targets.Resolve(ctx, r.pass, r.object.Namespace, ref)
	if err != nil {
		return watch.Source{}, err
	}
	kind := schema.FromAPIVersionAndKind(recorded.APIVersion, recorded.Kind)
	if err := t.CheckWrite(kind); err != nil {
		return watch.Source{}, err
	}
	return t.Source(kind, recorded.Namespace)
}

func (r *run) delete(ctx context.Context, source watch.Source, live *unstructured.Unstructured) error {
	resources, err := source.Client()
	if err != nil {
		return err
	}
	propagation := cmp.Or(r.object.Spec.ForProvider.DeletionPropagationPolicy, metav1.DeletePropagationBackground)
	r.wrote = true
	return resources.Delete(ctx, live.GetName(), metav1.DeleteOptions{
		PropagationPolicy: &propagation, Preconditions: metav1.NewUIDPreconditions(string(live.GetUID())),
	})
}
