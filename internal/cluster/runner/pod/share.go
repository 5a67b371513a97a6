package pod

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

// roomInterval is how often a replica asks again, while another is creating a pod of the same pool.
const roomInterval = 100 * time.Millisecond

// obtain creates a pod if all the replicas together have fewer than the pool may.
// Otherwise it borrows one of another replica's, whose wrapper accepts the same key.
func (e *Executor) obtain(b blueprint) (i *instance, pod *corev1.Pod, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), e.StartTimeout)
	defer cancel()
	lock := &poolLock{Executor: e, name: "pool-" + b.key}
	err = poll.Until(ctx, roomInterval, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, apiPatience)
		defer cancel()
		unlock, err := lock.try(ctx)
		if unlock == nil {
			return false, err
		}
		defer unlock()
		live, err := e.livePods(ctx, e.api, b.key)
		if err != nil {
			return false, err
		}
		if len(live) < e.mostPods(b) {
			i, pod, err = e.create(ctx, b)
		} else {
			i, pod = e.borrow(ctx, b, live)
		}
		return i != nil, err
	})
	if err != nil {
		err = fmt.Errorf("cannot create a pod for %s: %w", b.image(), err)
	}
	return i, pod, err
}

// mostPods asks the FunctionConfigs again, since a pool outlives a change of its size.
func (e *Executor) mostPods(b blueprint) int {
	if current, err := e.draw(e.current(), b.workload); err == nil {
		b = current
	}
	return b.settings.Max
}

// livePods returns a pool's pods of all replicas, oldest first, but for those that have failed or are going.
func (e *Executor) livePods(ctx context.Context, reader client.Reader, key string) ([]corev1.Pod, error) {
	var list corev1.PodList
	err := reader.List(ctx, &list, client.InNamespace(e.Namespace), client.MatchingLabels{managerLabel: runnerapi.Name, poolLabel: key})
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return diagnose(&pod, workload{}) != nil }), err
}

// borrow returns nil if this replica uses all of the pods already, or has yet to hear of the others.
func (e *Executor) borrow(ctx context.Context, b blueprint, live []corev1.Pod) (*instance, *corev1.Pod) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, listed := range live {
		// Under the lock, the cache has every change that the instance will not be told of.
		pod := &corev1.Pod{}
		if e.instances[listed.Name] == nil && e.client.Get(ctx, client.ObjectKeyFromObject(&listed), pod) == nil {
			i := e.track(pod.Name, b.workload)
			i.borrowed = true
			i.observe(pod)
			return i, pod
		}
	}
	return nil, nil
}

// trim gives up this replica's pods that are past their pool's size, as they are once that is lowered.
func (e *Executor) trim(ctx context.Context) {
	e.mu.Lock()
	workloads := make(map[string]workload, len(e.groups))
	for key, g := range e.groups {
		workloads[key] = g.workload
	}
	e.mu.Unlock()
	for key, w := range workloads {
		b, drawErr := e.draw(e.current(), w)
		live, err := e.livePods(ctx, e.client, key)
		if drawErr != nil || err != nil || len(live) <= b.settings.Max {
			continue
		}
		e.mu.Lock()
		for _, pod := range live[b.settings.Max:] {
			if i := e.instances[pod.Name]; i != nil && !i.borrowed {
				i.markUnusable()
			}
		}
		e.mu.Unlock()
	}
}

// poolLock is a Lease that exists while one replica counts a pool's pods and adds one.
type poolLock struct {
	*Executor
	name string
	// holder is the Lease that was in the way, and since is when it was first seen.
	holder types.UID
	since  time.Time
}

// try returns no unlock if another replica has the lock.
func (l *poolLock) try(ctx context.Context) (unlock func(), err error) {
	own := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Namespace: l.Namespace, Name: l.name, OwnerReferences: []metav1.OwnerReference{l.lease.owner()},
	}}
	if err := l.client.Create(ctx, own); apierrors.IsAlreadyExists(err) {
		return nil, l.breakIfAbandoned(ctx)
	} else if err != nil {
		return nil, err
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), apiPatience)
		defer cancel()
		if err := l.drop(ctx, own); err != nil {
			slog.Warn("cannot unlock a pool", "lease", l.name, "error", err)
		}
	}, nil
}

// breakIfAbandoned deletes a lock that has been held for longer than its holder may work.
func (l *poolLock) breakIfAbandoned(ctx context.Context) error {
	var list coordinationv1.LeaseList
	if err := l.api.List(ctx, &list, client.InNamespace(l.Namespace), client.MatchingFields{"metadata.name": l.name}); err != nil || len(list.Items) == 0 {
		return err
	}
	held := &list.Items[0]
	if held.UID != l.holder {
		l.holder, l.since = held.UID, time.Now()
	}
	if time.Since(l.since) <= apiPatience {
		return nil
	}
	return l.drop(ctx, held)
}

func (l *poolLock) drop(ctx context.Context, held *coordinationv1.Lease) error {
	err := l.client.Delete(ctx, held, client.Preconditions{UID: &held.UID})
	if apierrors.IsConflict(err) {
		return nil // it is another's by now
	}
	return client.IgnoreNotFound(err)
}
