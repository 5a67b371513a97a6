package worker

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/fair"
	"github.com/fnpipe/fnpipe/internal/base/limit"
)

// withBudget leaves room for two small workers, and for one call of 352 MiB.
func (r rig) withBudget() (expect func(map[Reason]int)) {
	var mu sync.Mutex
	restarts := map[Reason]int{}
	r.pool.SetBudget(768<<20, func(reason Reason) {
		if reason == Worn {
			return // as any call is that a busy machine delays
		}
		mu.Lock()
		defer mu.Unlock()
		restarts[reason]++
	})
	return func(want map[Reason]int) {
		r.Helper()
		if !maps.Equal(restarts, want) {
			r.Errorf("the restarts are %v, want %v", restarts, want)
		}
	}
}

func growsWithinTheBudget(r rig) {
	if !EnforcesMemory {
		r.Skip("this system limits no memory")
	}
	expect := r.withBudget()
	r.call("eat")
	_, err := r.pool.Call(r.Context(), r.spec, []byte("hog"))
	if _, full := errors.AsType[*function.OutOfMemoryError](err); !full || !strings.Contains(err.Error(), "352Mi, the most") {
		r.Errorf("taking 1 GiB gives %v", err)
	}
	if _, err := r.pool.Call(r.Context(), r.spec, []byte("shout")); !errors.Is(err, limit.ErrAnswer) {
		r.Errorf("a long answer gives %v", err)
	}
	for _, variable := range []string{"A=1", "A=2", "A=3"} {
		r.spec.Env = []string{variable}
		r.call("")
	}
	if len(r.pool.idle) > 2 {
		r.Errorf("%d workers are idle in 2 places", len(r.pool.idle))
	}
	expect(map[Reason]int{Outgrown: 2, OutOfMemory: 1, LongAnswer: 1})
}

func keepsAWorkerForAnotherTenant(r rig) {
	r.withBudget()
	ctx, cancel := context.WithCancel(fair.WithTenant(r.Context(), "endless"))
	var endless sync.WaitGroup
	for range 5 {
		endless.Go(func() {
			if _, err := r.pool.Call(ctx, r.spec, []byte("hang")); !errors.Is(err, context.Canceled) {
				r.Errorf("an endless call gives %v", err)
			}
		})
	}
	for r.pool.budget.small.Used() == 0 {
		time.Sleep(time.Millisecond)
	}
	r.call("")
	r.call("")
	cancel()
	endless.Wait()
}
