package definition

import (
	"context"
	"encoding/json"
	"fmt"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// release stops serving a kind, and takes off its XRs the finalizer that nothing would then
// remove. If they are about to go with their CRD, it first sets their resources free.
func (r *reconciler) release(ctx context.Context, d *cluster.CompositeResourceDefinition, crd *extv1.CustomResourceDefinition) error {
	r.engine.Stop(d.Name)
	list, err := r.listComposites(ctx, crd, metav1.ListOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && crd.DeletionTimestamp == nil {
		return nil
	} else if err != nil {
		return err
	}
	for i := range list.Items {
		composite := &list.Items[i]
		if err := r.releaseOne(ctx, d, crd, composite); err != nil {
			// This hides a conflict, after which no event would bring another try.
			return fmt.Errorf("cannot release %s %s: %s", composite.GetKind(), composite.GetName(), err.Error())
		}
	}
	return nil
}

func (r *reconciler) releaseOne(ctx context.Context, d *cluster.CompositeResourceDefinition, crd *extv1.CustomResourceDefinition, composite *unstructured.Unstructured) error {
	if crd.DeletionTimestamp != nil {
		if err := r.freeResources(ctx, d, composite); err != nil {
			return err
		}
	}
	if !controllerutil.RemoveFinalizer(composite, xr.Own.Finalizer) {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": composite.GetResourceVersion(), "finalizers": composite.GetFinalizers()}})
	if err == nil {
		_, err = r.composites(crd).Namespace(composite.GetNamespace()).Patch(ctx, composite.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return client.IgnoreNotFound(err)
}

// freeResources keeps the garbage collector from what an XR composed.
func (r *reconciler) freeResources(ctx context.Context, d *cluster.CompositeResourceDefinition, composite *unstructured.Unstructured) error {
	value, err := object.FromGo(composite.Object)
	if err != nil {
		return err
	}
	scoped := &crossplane.Definition{APIVersion: crossplane.OwnAPIVersion, Spec: crossplane.DefinitionSpec{Scope: d.Spec.Scope}}
	for _, ref := range xr.Refs(value.GetStructValue(), scoped) {
		// The version in the reference may no longer be served.
		mapping, err := r.client.RESTMapper().RESTMapping(schema.GroupKind{Group: ref.Group(), Kind: ref.Kind})
		if meta.IsNoMatchError(err) || ref.Name == "" {
			continue
		} else if err != nil {
			return err
		}
		composed := &unstructured.Unstructured{}
		composed.SetGroupVersionKind(mapping.GroupVersionKind)
		if err = r.live.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, composed); err == nil {
			err = r.disown(ctx, composite.GetUID(), composed)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	log.FromContext(ctx).Info("leaving what a composite resource composed, since its CRD is being deleted", "composite", client.ObjectKeyFromObject(composite))
	return nil
}
