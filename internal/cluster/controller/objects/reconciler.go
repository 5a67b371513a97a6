// Package objects reconciles Objects, each of which manages or observes one resource.
package objects

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
)

const (
	workers = 16
	// pollInterval is for credentials that may get a resource but not watch it.
	pollInterval = 30 * time.Second
	// An Object whose resource changes without end gets one pass that writes in
	// each dampInterval, after dampBurst of them.
	dampInterval = time.Second
	dampBurst    = 20
)

var objectKind = cluster.GroupVersion.WithKind("Object")

type reconciler struct {
	client    client.Client
	live      client.Reader
	targets   *target.Resolver
	tracker   *watch.Tracker[reconcile.Request]
	deletions prometheus.Counter
	// memories holds a *memory for each reconcile.Request.
	memories sync.Map
}

// memory saves work between the passes of one Object. Losing it costs one apply that changes nothing.
type memory struct {
	uid     types.UID
	applied watch.Digest
	query   *query
	writes  *rate.Limiter
}

// Setup adds the controllers of Objects and of the configs that they use. The controller's namespace tells one install from another.
func Setup(mgr manager.Manager, informers *watch.Pool, targets *target.Resolver, namespace string) error {
	indexer := mgr.GetFieldIndexer()
	if err := errors.Join(
		indexer.IndexField(context.Background(), &cluster.Object{}, dependencyIndex, dependencies),
		indexer.IndexField(context.Background(), &cluster.Object{}, configIndex, configsInUse),
	); err != nil {
		return err
	}
	tracker, changes := watch.ForController(informers)
	r := &reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), targets: targets, tracker: tracker}
	r.deletions = prometheus.NewCounter(prometheus.CounterOpts{Name: "fnpipe_object_deletions_total", Help: "The resources that Objects have deleted."})
	return errors.Join(
		builder.ControllerManagedBy(mgr).For(&cluster.Object{}).
			Watches(&cluster.Object{}, handler.EnqueueRequestsFromMapFunc(r.heldBy)).
			WatchesRawSource(changes).WithOptions(outcome.Options(workers)).Complete(r),
		setUpUsage(mgr, informers, targets, namespace),
		metrics.Registry.Register(r.deletions),
	)
}

// run is one pass over one Object.
type run struct {
	*reconciler
	*memory
	object     *cluster.Object
	conditions outcome.Conditions
	pass       *watch.Pass
	// wrote says that the pass made a write, and polled that it read without a watch.
	wrote, polled bool
	// secrets has those of the manifest and of all that was read, which a refusal may quote.
	secrets sensitive.Values
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := &cluster.Object{}
	if err := r.client.Get(ctx, request.NamespacedName, object); err != nil {
		if apierrors.IsNotFound(err) {
			r.tracker.Forget(request)
			r.memories.Delete(request)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	memory := r.recall(request, object.UID)
	if memory.writes.Tokens() < 1 && object.DeletionTimestamp == nil {
		return reconcile.Result{RequeueAfter: dampInterval}, nil
	}
	run := &run{
		reconciler: r, memory: memory, object: object, pass: r.tracker.Begin(request),
		conditions: outcome.Conditions{List: &object.Status.Conditions, Generation: object.Generation},
	}
	defer run.pass.End()
	err := run.syncAndReport(ctx)
	if run.wrote {
		memory.writes.Allow()
	}
	if !outcome.Settled(err) {
		return outcome.Result(err)
	}
	run.pass.Complete()
	if run.polled {
		return reconcile.Result{RequeueAfter: pollInterval}, nil
	}
	return reconcile.Result{}, nil
}

func (r *reconciler) recall(request reconcile.Request, uid types.UID) *memory {
	if known, ok := r.memories.Load(request); ok && known.(*memory).uid == uid {
		return known.(*memory)
	}
	fresh := &memory{uid: uid, writes: rate.NewLimiter(rate.Every(dampInterval), dampBurst)}
	r.memories.Store(request, fresh)
	return fresh
}

func (r *run) syncAndReport(ctx context.Context) error {
	before := r.object.Status.DeepCopy()
	err := r.secrets.Error(r.sync(ctx))
	released := r.object.DeletionTimestamp != nil && err == nil
	if released || apierrors.IsConflict(err) {
		return err
	}
	r.conditions.Conclude(err)
	if before.AtProvider.ManagedUID == "" && r.object.Spec.Allows(cluster.ActionUpdate) {
		// The Object is among the resource's field managers, so this can wait for a write that is due.
		before.AtProvider.ManagedUID = r.object.Status.AtProvider.ManagedUID
	}
	if equality.Semantic.DeepEqual(before, &r.object.Status) {
		return err
	}
	r.wrote = true
	if err := client.IgnoreNotFound(r.client.Status().Update(ctx, r.object)); err != nil {
		return err
	}
	return err
}

func (r *run) sync(ctx context.Context) error {
	if released, err := r.releaseIfUninstalling(ctx); released || err != nil {
		return err
	}
	if err := outcome.CheckPause(r.object); err != nil {
		return err
	}
	if len(r.object.Spec.ManagementPolicies) == 0 {
		return outcome.Blocked(outcome.Paused, "spec.managementPolicies is empty")
	}
	if !r.object.Spec.Allows(cluster.ActionDelete) {
		if err := r.setRecords(ctx, nil); err != nil {
			return err
		}
	}
	if r.object.DeletionTimestamp != nil {
		return r.finalize(ctx)
	}
	t, err := r.targets.Resolve(ctx, r.pass, r.object.Namespace, r.object.Spec.ProviderConfigRef)
	if err != nil {
		return err
	}
	live, err := r.converge(ctx, t)
	if err != nil {
		return err
	}
	if err := r.publishConnection(ctx, t); err != nil {
		// Whoever waits for Ready expects the Secret.
		r.conditions.Set(outcome.Ready, false, "Unavailable", "the connection Secret is not complete")
		return err
	}
	return r.retire(ctx, live)
}

// read returns an object, or nil, and arranges another pass for when it changes.
func (r *run) read(ctx context.Context, source watch.Source, name string) (*unstructured.Unstructured, error) {
	found, err := r.pass.Get(ctx, source, name)
	if apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) {
		r.polled = true
		return fetch(ctx, source, name)
	}
	return found, target.Explain(err)
}
