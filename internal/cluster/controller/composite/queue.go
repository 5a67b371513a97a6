package composite

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fnpipe/fnpipe/internal/base/fair"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// How many times one namespace's workers all the namespaces have together.
const (
	passShares     = 4
	deletionShares = 2
)

var waitingComposites = prometheus.NewGaugeVec(prometheus.GaugeOpts{
	Name: "fnpipe_controller_waiting_composites", Help: "Composite resources whose pass is due, and waits for its namespace's turn.",
}, []string{"definition"})

func init() { metrics.Registry.MustRegister(waitingComposites) }

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// fairQueue takes each request from another queue as soon as it is due, and hands it out in its
// namespace's turn. Deletions have workers of their own, which never wait for a function.
type fairQueue struct {
	requestQueue
	passes, deletions *fair.Semaphore
	courtesy          *courtesy
	waiting           prometheus.Gauge
	ready             chan reconcile.Request
	open              context.Context
	shut              func()

	mu       sync.Mutex
	turns    map[reconcile.Request]*turn
	deleting map[reconcile.Request]bool
}

// turn is a request from when it is due until its pass is done.
type turn struct {
	// wanted ends if the XR is deleted, unless this is the turn of its deletion.
	wanted     context.Context
	end        context.CancelFunc
	isDeletion bool
	// release is set when the wait is over, before the pass reads anything.
	release func()
}

// newFairQueue returns a queue that hands out at most workers requests of a namespace, and as many deletions.
func newFairQueue(due requestQueue, workers int, waiting prometheus.Gauge) *fairQueue {
	each := int64(workers)
	q := &fairQueue{
		requestQueue: due, passes: fair.NewSemaphore(passShares*each, each), deletions: fair.NewSemaphore(deletionShares*each, each),
		courtesy: newCourtesy(2 * workers), waiting: waiting, ready: make(chan reconcile.Request), turns: map[reconcile.Request]*turn{}, deleting: map[reconcile.Request]bool{},
	}
	open, end := context.WithCancel(context.Background())
	q.open, q.shut = open, sync.OnceFunc(func() {
		end()
		due.ShutDown()
	})
	go func() {
		for request, closed := due.Get(); !closed; request, closed = due.Get() {
			q.courtesy.count(request.Namespace, 1)
			go q.await(request)
		}
	}()
	return q
}

// await lines a request up again if its XR is deleted while it waits.
func (q *fairQueue) await(request reconcile.Request) {
	q.waiting.Inc()
	defer q.waiting.Dec()
	for q.open.Err() == nil {
		t, workers := q.lineUp(request)
		release, err := workers.Acquire(t.wanted, 1)
		if err != nil {
			continue
		}
		q.mu.Lock()
		t.release = release
		q.mu.Unlock()
		select {
		case q.ready <- request:
		case <-q.open.Done():
		}
		return
	}
}

func (q *fairQueue) lineUp(request reconcile.Request) (*turn, *fair.Semaphore) {
	q.mu.Lock()
	defer q.mu.Unlock()
	t := &turn{isDeletion: q.deleting[request]}
	t.wanted, t.end = context.WithCancel(fair.WithTenant(q.open, request.Namespace))
	q.turns[request] = t
	if t.isDeletion {
		return t, q.deletions
	}
	return t, q.passes
}

// Add drops a request that is waiting already, since its pass will see what has changed.
func (q *fairQueue) Add(request reconcile.Request) {
	q.mu.Lock()
	t := q.turns[request]
	waits := t != nil && t.release == nil
	q.mu.Unlock()
	if !waits {
		q.requestQueue.Add(request)
	}
}

func (q *fairQueue) Get() (request reconcile.Request, closed bool) {
	select {
	case request = <-q.ready:
		return request, false
	case <-q.open.Done():
		return request, true
	}
}

func (q *fairQueue) Done(request reconcile.Request) {
	q.mu.Lock()
	t := q.turns[request]
	delete(q.turns, request)
	q.mu.Unlock()
	t.end()
	t.release()
	q.courtesy.count(request.Namespace, -1)
	q.requestQueue.Done(request)
}

// ShutDown may be called more than once, unlike the other queue's.
func (q *fairQueue) ShutDown() { q.shut() }

// hurry says that an XR is being deleted, which ends the wait or the pipeline of its last pass.
func (q *fairQueue) hurry(request reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.deleting[request] = true
	if t := q.turns[request]; t != nil && !t.isDeletion {
		t.end()
	}
}

// abandon says that an XR is gone. One whose first pass hangs has no finalizer yet, and goes at once.
func (q *fairQueue) abandon(request reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.deleting, request)
	if t := q.turns[request]; t != nil {
		t.end()
	}
}

// unlessDeleted runs the functions of a request's pass, for its namespace. If the XR is deleted
// meanwhile, they are given up and the pass is stale. The rest of a pass is never cut short, since it writes.
func (q *fairQueue) unlessDeleted(ctx context.Context, request reconcile.Request, run func(context.Context) error) error {
	q.mu.Lock()
	t := q.turns[request]
	q.mu.Unlock()
	ctx, cancel := context.WithCancel(fair.WithTenant(ctx, request.Namespace))
	defer cancel()
	defer context.AfterFunc(t.wanted, cancel)()
	err := run(ctx)
	if t.wanted.Err() != nil {
		q.Add(request)
		return xr.ErrStale
	}
	return err
}
