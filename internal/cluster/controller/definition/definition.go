// Package definition gives each CompositeResourceDefinition a CRD and a controller.
package definition

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/composite"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/installation"
)

const (
	// owner is both the finalizer and the field manager.
	owner       = "fnpipe.dev/definition"
	established = "Established"
	// schemaDelay lets the API server take up a changed CRD, which nothing announces. A watch
	// that starts before then is pruned by the old schema, and its cache keeps what it got.
	schemaDelay = 500 * time.Millisecond
)

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup adds the reconcilers of definitions and of their composite resources to a manager.
func Setup(mgr manager.Manager, options composite.Options) error {
	engine, err := composite.NewEngine(mgr, options)
	if err != nil {
		return err
	}
	r := &reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), engine: engine}
	return builder.ControllerManagedBy(mgr).
		For(&cluster.CompositeResourceDefinition{}, builder.WithPredicates(predicate.NewPredicateFuncs(r.noteOrphaning))).
		// A CRD has its definition's name. Whole CRDs could take more memory than all else.
		WatchesMetadata(&extv1.CustomResourceDefinition{}, &handler.EnqueueRequestForObject{}).
		WatchesRawSource(source.Func(func(_ context.Context, queue requestQueue) error {
			r.queue = queue
			return nil
		})).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 30*time.Second),
		}).
		Complete(r)
}

type reconciler struct {
	client client.Client
	live   client.Reader
	engine *composite.Engine
	queue  requestQueue
	// orphaning has, by name, the UID of each definition that was deleted with --cascade=orphan.
	orphaning sync.Map
}

// pending is a state that a change of the CRD will end, so it needs no retry.
type pending struct{ reason, message string }

func (p *pending) Error() string { return p.message }

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	d := &cluster.CompositeResourceDefinition{}
	if err := r.client.Get(ctx, request.NamespacedName, d); err != nil {
		if apierrors.IsNotFound(err) {
			r.engine.Stop(request.Name)
			r.orphaning.Delete(request.Name)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	crd := &extv1.CustomResourceDefinition{}
	if err := r.live.Get(ctx, request.NamespacedName, crd); apierrors.IsNotFound(err) {
		crd = nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if d.DeletionTimestamp == nil {
		return reconcile.Result{}, r.report(ctx, d, r.establish(ctx, d, crd))
	}
	if crd != nil && defines(d, crd) {
		if err := r.withdraw(ctx, d, crd); err != nil {
			if err := r.report(ctx, d, err); err != nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{RequeueAfter: recountInterval}, nil
		}
	}
	r.engine.Stop(d.Name)
	return reconcile.Result{}, ignoreStale(r.setFinalizer(ctx, d, controllerutil.RemoveFinalizer))
}

// ignoreStale drops the error of a write to an object whose change starts another reconcile.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (r *reconciler) establish(ctx context.Context, d *cluster.CompositeResourceDefinition, crd *extv1.CustomResourceDefinition) error {
	if err := mayControl(d, crd); err != nil {
		r.engine.Stop(d.Name)
		return err
	}
	if err := r.setFinalizer(ctx, d, controllerutil.AddFinalizer); err != nil {
		return err
	}
	if crd != nil && crd.DeletionTimestamp != nil {
		return r.abandon(ctx, d, crd)
	}
	applied, applyErr := r.apply(ctx, d)
	if applyErr == nil {
		if crd != nil && crd.Generation != applied.Generation {
			time.Sleep(schemaDelay)
		}
		crd = applied
	} else if crd == nil || !defines(d, crd) {
		return applyErr
	}
	// A bad edit of the definition leaves the old CRD, whose resources still need their controller.
	err := r.serve(ctx, d, crd)
	if applyErr != nil {
		return applyErr
	}
	return err
}

// defines reports whether a CRD is this very definition's. One that an earlier release made has an owner reference.
func defines(d *cluster.CompositeResourceDefinition, crd *extv1.CustomResourceDefinition) bool {
	if metav1.GetControllerOfNoCopy(crd) != nil {
		return metav1.IsControlledBy(crd, d)
	}
	return crd.Annotations[installation.DefinitionAnnotation] == string(d.UID)
}

// mayControl allows only a CRD of composite resources to be adopted, since it will be rewritten and in the end deleted.
func mayControl(d *cluster.CompositeResourceDefinition, crd *extv1.CustomResourceDefinition) error {
	if crd == nil {
		return nil
	}
	switch controller := metav1.GetControllerOfNoCopy(crd); {
	case controller != nil && controller.UID != d.UID:
		return &pending{"Conflict", fmt.Sprintf("the CRD %s is controlled by another %s of %s", crd.Name, controller.Kind, controller.APIVersion)}
	case controller == nil && !slices.Contains(crd.Spec.Names.Categories, category):
		return &pending{"Conflict", fmt.Sprintf("the CRD %s already exists, and is not one of composite resources", crd.Name)}
	default:
		return nil
	}
}

func (r *reconciler) apply(ctx context.Context, d *cluster.CompositeResourceDefinition) (*extv1.CustomResourceDefinition, error) {
	crd, err := crdFor(d)
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	if err != nil {
		return nil, err
	}
	delete(fields, "status")
	applied := &unstructured.Unstructured{Object: fields}
	if err := r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner(owner), client.ForceOwnership); err != nil {
		return nil, err
	}
	return crd, runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, crd)
}

func (r *reconciler) serve(ctx context.Context, d *cluster.CompositeResourceDefinition, crd *extv1.CustomResourceDefinition) error {
	waiting := &pending{"Creating", "waiting for the API server to serve the CRD"}
	for _, c := range crd.Status.Conditions {
		if c.Type == extv1.Established && c.Status == extv1.ConditionTrue {
			return r.engine.Serve(ctx, d, func() { r.queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(d)}) })
		} else if c.Type == extv1.NamesAccepted && c.Status == extv1.ConditionFalse {
			waiting = &pending{"Conflict", "the names are not accepted: " + c.Message}
		}
	}
	return waiting
}

func (r *reconciler) setFinalizer(ctx context.Context, d *cluster.CompositeResourceDefinition, change func(client.Object, string) bool) error {
	before := client.MergeFromWithOptions(d.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !change(d, owner) {
		return nil
	}
	return r.client.Patch(ctx, d, before)
}

// report sets the condition, and returns the failure if it is worth another try.
func (r *reconciler) report(ctx context.Context, d *cluster.CompositeResourceDefinition, failure error) error {
	if apierrors.IsConflict(failure) {
		return nil
	}
	c := metav1.Condition{Type: established, Status: metav1.ConditionTrue, Reason: "WatchingCompositeResource", ObservedGeneration: d.Generation}
	if p, ok := errors.AsType[*pending](failure); ok {
		c.Status, c.Reason, c.Message, failure = metav1.ConditionFalse, p.reason, p.message, nil
	} else if failure != nil {
		c.Status, c.Reason, c.Message = metav1.ConditionFalse, "ReconcileError", fmt.Sprintf("%.4096s", failure)
	}
	if meta.SetStatusCondition(&d.Status.Conditions, c) {
		return errors.Join(failure, ignoreStale(r.client.Status().Update(ctx, d)))
	}
	return failure
}
