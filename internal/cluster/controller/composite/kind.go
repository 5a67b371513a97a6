package composite

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/revision"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

// The bounds of the wait after a failed pass.
const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// kind is the controller of one kind of composite resource.
type kind struct {
	*Engine
	source     *cluster.CompositeResourceDefinition
	definition *crossplane.Definition
	gvk        schema.GroupVersionKind
	client     dynamic.NamespaceableResourceInterface
	pipelines  pipelines
	revisions  *revision.Controller

	queue *fairQueue
	// reads has what each XR's passes read. all has the XRs themselves, and so hears of new ones.
	reads *watch.Tracker[reconcile.Request]
	all   *watch.Tracker[struct{}]
	// memories holds a *memory for each reconcile.Request.
	memories sync.Map
	stop     func()
}

func newKind(e *Engine, source *cluster.CompositeResourceDefinition, recheck func()) (*kind, error) {
	k := &kind{Engine: e, source: source, definition: &crossplane.Definition{}}
	if err := decode(source, k.definition); err != nil {
		return nil, err
	}
	for _, version := range source.Spec.Versions {
		if version.Referenceable {
			k.gvk = schema.GroupVersionKind{Group: source.Spec.Group, Version: version.Name, Kind: source.Spec.Names.Kind}
		}
	}
	k.client = e.Cluster.Client.Resource(k.gvk.GroupVersion().WithResource(source.Spec.Names.Plural))
	k.reads = watch.NewTracker(e.Informers, k.wake)
	k.all = watch.NewTracker(e.Informers, func(_ struct{}, change watch.Change) {
		if change.Old == nil && change.New == nil {
			recheck()
		} else {
			k.notice(change.Old, change.New)
		}
	})
	return k, k.awaitDiscovery()
}

// awaitDiscovery fails until discovery shows the kind as it is defined now, since an
// earlier definition may have given it another scope or plural.
func (k *kind) awaitDiscovery() error {
	// The mapper reads a group anew only when it is asked for a kind that it lacks.
	_, _ = k.Cluster.Mapper.RESTMapping(schema.GroupKind{Group: k.gvk.Group, Kind: "-"}, k.gvk.Version)
	mapping, err := k.Cluster.Mapper.RESTMapping(k.gvk.GroupKind(), k.gvk.Version)
	if err == nil && (mapping.Resource.Resource != k.source.Spec.Names.Plural || (mapping.Scope.Name() == meta.RESTScopeNameNamespace) != k.namespaced()) {
		err = fmt.Errorf("discovery still shows an earlier definition of %s", k.gvk.GroupKind())
	}
	return err
}

func (k *kind) start() error {
	name := "composite/" + k.source.Name
	due := priorityqueue.New(name, func(options *priorityqueue.Opts[reconcile.Request]) {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, lastRetry)
	})
	k.queue = newFairQueue(due, k.Workers, waitingComposites.WithLabelValues(k.source.Name))
	c, err := controller.NewUnmanaged(name, controller.Options{
		Reconciler: k, MaxConcurrentReconciles: (passShares + deletionShares) * k.Workers, SkipNameValidation: new(true), Logger: log.Log,
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) requestQueue { return k.queue },
	})
	if err != nil {
		k.queue.ShutDown()
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	k.revisions = k.newRevisions()
	k.startCounters()
	running.Go(func() { k.revisions.Run(ctx) })
	running.Go(func() {
		if err := c.Start(ctx); err != nil && ctx.Err() == nil {
			c.GetLogger().Error(err, "the controller ended")
		}
	})
	k.stop = func() {
		cancel()
		running.Wait()
		k.queue.ShutDown() // which a controller that was stopped before it began has not done
		waitingComposites.DeleteLabelValues(k.source.Name)
		k.all.Close()
		k.reads.Close()
	}
	return nil
}

// watchAll subscribes to new XRs, and queues those that no pass has seen.
func (k *kind) watchAll(ctx context.Context) error {
	namespaces := k.Namespaces
	if len(namespaces) == 0 || !k.namespaced() {
		namespaces = []string{""}
	}
	reads := k.all.Begin(struct{}{})
	defer reads.End()
	for _, namespace := range namespaces {
		composites, err := reads.List(ctx, k.sourceOf(k.gvk, namespace), watch.Query{})
		if err != nil {
			return explain(err)
		}
		for _, composite := range composites {
			if _, known := k.memories.Load(requestFor(composite)); !known {
				k.notice(nil, composite)
			}
		}
	}
	reads.Complete()
	return nil
}

// notice tells the queue of an XR that has come, changed or gone.
func (k *kind) notice(before, after *unstructured.Unstructured) {
	if before != nil && (after == nil || after.GetUID() != before.GetUID()) {
		k.queue.abandon(requestFor(before))
	}
	if after != nil && after.GetDeletionTimestamp() != nil {
		k.queue.hurry(requestFor(after))
	}
	if before == nil {
		k.queue.Add(requestFor(after))
	}
}

func (k *kind) requeueKnown() {
	k.revisions.Refresh()
	for request := range k.memories.Range {
		k.queue.Add(request.(reconcile.Request))
	}
}

func (k *kind) wake(request reconcile.Request, change watch.Change) {
	if isProgress(change) {
		return
	}
	if m, known := k.memories.Load(request); known && k.mustWait(m.(*memory), request, change) {
		k.queue.AddAfter(request, dampedInterval)
	} else {
		k.queue.Add(request)
	}
}

func (k *kind) namespaced() bool { return k.definition.Scope() == crossplane.ScopeNamespaced }

func (k *kind) sourceOf(gvk schema.GroupVersionKind, namespace string) watch.Source {
	return watch.Source{Cluster: k.Cluster, Kind: gvk, Namespace: namespace}
}

func requestFor(composite *unstructured.Unstructured) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: composite.GetNamespace(), Name: composite.GetName()}}
}
