// Package configsync keeps a component in step with a cluster's FunctionConfigs,
// and writes that component's part of their status.
package configsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/functionconfig"
)

// Component is a field of a FunctionConfig's status.
type Component string

// The components.
const (
	Runner     Component = "runner"
	Controller Component = "controller"
)

// porchPoll is how soon a CRD of Porch's that is installed later is noticed.
const porchPoll = 30 * time.Second

// Options say what to watch, and for whom.
type Options struct {
	Component Component
	// Namespace holds the FunctionConfigs. The manager's cache must cover it for that kind.
	Namespace string
	// DefaultPrefix is as in [functionconfig.New].
	DefaultPrefix string
	// Apply is given a snapshot at the start and after every change, one call at a time.
	Apply func(context.Context, *functionconfig.Snapshot)
	// Check, if set, says what keeps a part of an applied object from working in this component.
	Check func(functionconfig.Object) error

	// PorchNamespace, if set, is where Porch's FunctionConfigs are read once that kind is installed.
	PorchNamespace string
	// ReplacesPorch takes over what Porch's runner does to those objects.
	ReplacesPorch bool
}

// Watch adds the work to a manager. It runs in every replica, leader or not.
func Watch(mgr manager.Manager, options Options) error {
	s := &syncer{Options: options, mgr: mgr}
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		s.again = func() { queue.Add(reconcile.Request{}) }
		s.again()
		return nil
	})
	everything := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{}}
	})
	return builder.ControllerManagedBy(mgr).
		Named("functionconfig").
		WithOptions(controller.Options{NeedLeaderElection: new(false), SkipNameValidation: new(true)}).
		Watches(&cluster.FunctionConfig{}, everything, builder.WithPredicates(specChanges)).
		WatchesRawSource(atStart).
		Complete(s)
}

type syncer struct {
	Options
	mgr   manager.Manager
	again func()
	porch client.Reader // nil until Porch's kind is found
	// applied is what the last snapshot was made of, and nil before the first.
	applied []functionconfig.Object
	// written holds each status until the cache shows it.
	written map[types.UID]cluster.ComponentStatus
}

// entry is a FunctionConfig of either kind.
type entry struct {
	source client.Object
	object functionconfig.Object
	status cluster.ComponentStatus
}

// Reconcile builds the whole snapshot anew, so a deleted object leaves nothing behind and needs no finalizer.
func (s *syncer) Reconcile(ctx context.Context, _ reconcile.Request) (result reconcile.Result, err error) {
	entries, err := s.ownEntries(ctx)
	if err != nil {
		return result, err
	}
	porchEntries, porchErr := s.porchEntries(ctx)
	entries = append(entries, porchEntries...)
	slices.SortStableFunc(entries, byPrecedence)

	objects := []functionconfig.Object{}
	for _, e := range entries {
		if e.source.GetDeletionTimestamp() == nil {
			objects = append(objects, e.object)
		}
	}
	snapshot, rejected := functionconfig.New(s.DefaultPrefix, objects...)
	if !reflect.DeepEqual(objects, s.applied) {
		s.Apply(ctx, snapshot)
		s.applied = objects
	}
	s.judge(entries[:len(objects)], rejected)

	s.forgetDeleted(entries)
	errs := []error{porchErr}
	for _, e := range entries {
		errs = append(errs, client.IgnoreNotFound(s.report(ctx, e)))
	}
	if err = errors.Join(errs...); err == nil && s.PorchNamespace != "" && s.porch == nil {
		result.RequeueAfter = porchPoll
	}
	return result, err
}

func (s *syncer) ownEntries(ctx context.Context) (entries []entry, err error) {
	var list cluster.FunctionConfigList
	if err := s.mgr.GetClient().List(ctx, &list, client.InNamespace(s.Namespace)); err != nil {
		return nil, fmt.Errorf("cannot list FunctionConfigs: %w", err)
	}
	for i, item := range list.Items {
		entries = append(entries, entry{source: &list.Items[i], object: functionconfig.Object{Name: item.Name, Spec: item.Spec}})
	}
	return entries, nil
}

// byPrecedence lets the older object win a conflict, so a new one cannot take over a
// function. The install's own come after the user's, and those being deleted last.
func byPrecedence(a, b entry) int {
	rank := func(e entry) int {
		switch {
		case e.source.GetDeletionTimestamp() != nil:
			return 2
		case e.source.GetLabels()[cluster.DefaultLabel] == "true":
			return 1
		default:
			return 0
		}
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)),
		a.source.GetCreationTimestamp().Compare(b.source.GetCreationTimestamp().Time),
		cmp.Compare(a.object.Name, b.object.Name))
}
