// Package collection reconciles ObservedObjectCollections. It writes only member
// Objects and the collection's status; the members observe for themselves.
package collection

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

const (
	workers = 8
	// maxListed bounds the names in the status.
	maxListed = 100
)

var collectionKind = cluster.GroupVersion.WithKind("ObservedObjectCollection")

type reconciler struct {
	client  client.Client
	targets *target.Resolver
	tracker *watch.Tracker[reconcile.Request]
}

// Setup adds the controller of collections.
func Setup(mgr manager.Manager, informers *watch.Pool, targets *target.Resolver) error {
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &cluster.Object{}, membershipIndex, collectionOf); err != nil {
		return err
	}
	tracker, changes := watch.ForController(informers)
	return builder.ControllerManagedBy(mgr).For(&cluster.ObservedObjectCollection{}).Owns(&cluster.Object{}).
		WatchesRawSource(changes).WithOptions(outcome.Options(workers)).
		Complete(&reconciler{client: mgr.GetClient(), targets: targets, tracker: tracker})
}

// run is one pass over one collection.
type run struct {
	*reconciler
	collection *cluster.ObservedObjectCollection
	conditions outcome.Conditions
	pass       *watch.Pass
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	c := &cluster.ObservedObjectCollection{}
	if err := r.client.Get(ctx, request.NamespacedName, c); err != nil || c.DeletionTimestamp != nil {
		// The garbage collector deletes the members.
		r.tracker.Forget(request)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	run := &run{
		reconciler: r, collection: c, pass: r.tracker.Begin(request),
		conditions: outcome.Conditions{List: &c.Status.Conditions, Generation: c.Generation},
	}
	defer run.pass.End()
	before := c.Status.DeepCopy()
	c.Status.MembershipLabel = map[string]string{cluster.MembershipLabel: c.Name}
	err := run.sync(ctx)
	if apierrors.IsConflict(err) {
		return outcome.Result(err)
	}
	if outcome.Settled(err) {
		run.pass.Complete()
	}
	run.conditions.Conclude(err)
	if !equality.Semantic.DeepEqual(before, &c.Status) {
		if err := client.IgnoreNotFound(r.client.Status().Update(ctx, c)); err != nil {
			return outcome.Result(err)
		}
	}
	return outcome.Result(err)
}

// sync changes no member unless it knows every match.
func (r *run) sync(ctx context.Context) error {
	c := r.collection
	if err := outcome.CheckPause(c); err != nil {
		return err
	}
	template, err := newTemplate(c)
	if err != nil {
		return err
	}
	t, err := r.targets.Resolve(ctx, r.pass, c.Namespace, c.Spec.ProviderConfigRef)
	if err != nil {
		return err
	}
	found, err := search{r.pass, t, c.Spec.ObserveObjects}.run(ctx)
	if err != nil {
		return err
	}
	wanted := map[string]identity{}
	for _, match := range newest(found.matches, int(c.Spec.MaxMembers)) {
		id := identify(match)
		wanted[id.memberName(c.Name)] = id
	}
	unobserved, err := r.syncMembers(ctx, template, wanted)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(wanted))
	c.Status.MemberCount, c.Status.Members = int32(len(names)), names[:min(len(names), maxListed)]
	r.judge(found, unobserved)
	return nil
}

// judge sets Ready. Once true it stays so while new members get their first
// status, or every new match would make a composite resource unready for a moment.
func (r *run) judge(found findings, unobserved int) {
	switch limit := int(r.collection.Spec.MaxMembers); {
	case found.missingOwner != "":
		r.conditions.Set(outcome.Ready, false, "OwnerNotFound", found.missingOwner+" does not exist")
	case len(found.matches) > limit:
		r.conditions.Set(outcome.Ready, false, "MemberLimitExceeded",
			fmt.Sprintf("%d resources match, and only the newest %d are members; narrow the selection or raise spec.maxMembers", len(found.matches), limit))
	case unobserved > 0 && !r.conditions.Holds(outcome.Ready):
		r.conditions.Set(outcome.Ready, false, "Creating", "some members have no status yet")
	default:
		r.conditions.Set(outcome.Ready, true, "Available", "")
	}
}
