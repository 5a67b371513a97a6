package definition

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/installation"
)

const (
	// recountInterval is how often a deleted definition looks whether its XRs are gone.
	recountInterval = 3 * time.Second
	inUse           = "WaitingForCompositeResources"
)

// noteOrphaning passes every event. The garbage collector takes its finalizer off again
// at once, so a reconcile may never see it.
func (r *reconciler) noteOrphaning(d client.Object) bool {
	if d.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(d, metav1.FinalizerOrphanDependents) {
		r.orphaning.Store(d.GetName(), d.GetUID())
	}
	return true
}

// withdraw returns nil once a deleted definition may go. It deletes no XR, and the CRD only when that has none.
func (r *reconciler) withdraw(ctx context.Context, d *cluster.CompositeResourceDefinition, crd *extv1.CustomResourceDefinition) error {
	if err := r.disown(ctx, d.UID, crd); err != nil {
		return err
	}
	if crd.DeletionTimestamp != nil {
		return r.abandon(ctx, d, crd)
	}
	uninstalling, err := installation.Withdrawn(ctx, r.live, installation.Definitions)
	if err != nil {
		return err
	}
	if uid, _ := r.orphaning.Load(d.Name); uid == d.UID || uninstalling {
		log.FromContext(ctx).Info("leaving the CRD and its composite resources")
		return r.release(ctx, d, crd)
	}
	first, err := r.listComposites(ctx, crd, metav1.ListOptions{Limit: 1})
	switch was := meta.FindStatusCondition(d.Status.Conditions, established); {
	case apierrors.IsForbidden(err) && (was == nil || was.Reason != inUse):
		log.FromContext(ctx).Info("leaving the CRD, since the controller may not see whether it has composite resources")
		return nil
	case apierrors.IsForbidden(err):
		return &pending{inUse, "it is being deleted, and waits for its composite resources: " + err.Error()}
	case err != nil:
		return err
	case len(first.Items) == 0:
		return r.deleteCRD(ctx, crd)
	}
	if err := r.serve(ctx, d, crd); err != nil {
		return err
	}
	count := int64(1)
	if more := first.GetRemainingItemCount(); more != nil {
		count += *more
	}
	return &pending{inUse, fmt.Sprintf("it is being deleted, and serves its composite resources until you delete them: %d left, such as %s. To keep them, delete it with --cascade=orphan",
		count, path.Join(first.Items[0].GetNamespace(), first.Items[0].GetName()))}
}

// composites names the plural, since the mapper may remember an earlier definition of the kind.
func (r *reconciler) composites(crd *extv1.CustomResourceDefinition) dynamic.NamespaceableResourceInterface {
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			resource.Version = version.Name
		}
	}
	return r.engine.Cluster.Client.Resource(resource)
}

func (r *reconciler) listComposites(ctx context.Context, crd *extv1.CustomResourceDefinition, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	if !apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
		return &unstructured.UnstructuredList{}, nil
	}
	return r.composites(crd).List(ctx, options)
}

func (r *reconciler) deleteCRD(ctx context.Context, crd *extv1.CustomResourceDefinition) error {
	before := client.MergeFromWithOptions(crd.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, installation.ReleaseAnnotation, "true")
	if err := r.client.Patch(ctx, crd, before); err != nil {
		return err
	}
	if err := r.client.Delete(ctx, crd, client.Preconditions{UID: &crd.UID}); err != nil {
		return err
	}
	log.FromContext(ctx).Info("deleted the CRD, which had no composite resource")
	return &pending{"Deleting", "waiting for the API server to delete the CRD"}
}

// abandon lets the API server finish deleting a CRD. That takes the XRs, but not what they composed.
func (r *reconciler) abandon(ctx context.Context, d *cluster.CompositeResourceDefinition, crd *extv1.CustomResourceDefinition) error {
	if err := r.release(ctx, d, crd); err != nil {
		return err
	}
	return &pending{"Deleting", "its CRD is being deleted; what its composite resources composed is left in place"}
}

// disown takes an owner's reference off an object.
func (r *reconciler) disown(ctx context.Context, owner types.UID, o client.Object) error {
	others := slices.DeleteFunc(slices.Clone(o.GetOwnerReferences()), func(ref metav1.OwnerReference) bool { return ref.UID == owner })
	if len(others) == len(o.GetOwnerReferences()) {
		return nil
	}
	before := client.MergeFromWithOptions(o.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	o.SetOwnerReferences(others)
	return r.client.Patch(ctx, o, before)
}
