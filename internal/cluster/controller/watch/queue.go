package watch

import (
	"context"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// ForController returns a tracker that requeues a controller's requests, and
// the source to give to the controller's WatchesRawSource.
func ForController(pool *Pool) (*Tracker[reconcile.Request], source.Source) {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	// A controller starts its sources before it reconciles, so the queue is
	// set before anything is read.
	var requests atomic.Pointer[queue]
	tracker := NewTracker(pool, func(request reconcile.Request, _ Change) { (*requests.Load()).Add(request) })
	return tracker, source.Func(func(_ context.Context, q queue) error {
		requests.Store(&q)
		return nil
	})
}
