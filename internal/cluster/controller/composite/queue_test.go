package composite

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fnpipe/fnpipe/internal/xr"
)

func named(namespace string, number int) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: fmt.Sprint(number)}}
}

// flooded returns a queue whose two workers for the namespace "a" are taken, and for which more of it wait.
func flooded(t *testing.T) (q *fairQueue, expect func(...reconcile.Request)) {
	due := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedItemBasedRateLimiter[reconcile.Request]())
	q = newFairQueue(due, 2, prometheus.NewGauge(prometheus.GaugeOpts{Name: "waiting"}))
	t.Cleanup(q.ShutDown)
	handed := make(chan reconcile.Request, 100)
	go func() {
		for request, closed := q.Get(); !closed; request, closed = q.Get() {
			handed <- request
		}
	}()
	expect = func(want ...reconcile.Request) {
		t.Helper()
		synctest.Wait()
		var got []reconcile.Request
		for len(handed) > 0 {
			got = append(got, <-handed)
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("handed out %v, want %v", got, want)
		}
	}
	for i := range 4 {
		q.Add(named("a", i))
		synctest.Wait()
	}
	expect(named("a", 0), named("a", 1))
	return q, expect
}

func TestANamespaceWaitsOnlyForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, expect := flooded(t)
		q.Add(named("b", 0))
		expect(named("b", 0))

		q.Add(named("a", 0)) // which is running, and so runs again
		q.Add(named("a", 2)) // which is waiting, and so runs once
		q.Done(named("a", 0))
		expect(named("a", 2))
		q.Done(named("a", 2))
		expect(named("a", 3))
		q.Done(named("a", 3))
		expect(named("a", 0))
		q.Done(named("a", 0))
		expect()
	})
}

func TestADeletionWaitsForNoFunction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, expect := flooded(t)
		q.hurry(named("a", 3))
		expect(named("a", 3))

		hung := named("a", 0)
		go func() {
			defer q.Done(hung)
			err := q.unlessDeleted(t.Context(), hung, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
			if !errors.Is(err, xr.ErrStale) {
				t.Errorf("the hung pass ends with %v", err)
			}
		}()
		q.Done(named("a", 1))
		expect(named("a", 2))
		q.hurry(hung)
		expect(hung)
	})
}
