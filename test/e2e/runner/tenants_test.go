//go:build e2e

package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func connectTo(t *testing.T, replica corev1.Pod) caller {
	options := forwarded(t, shared)
	options.Dial = dialPod(t, replica, runnerapi.Port)
	return connect(t, options)
}

func TestAHungryScriptFailsAlone(t *testing.T) {
	t.Parallel()
	replica := replicas(t, shared)[0]
	run := func(c caller, source string) error {
		_, err := c.krm(t.Context(), function.KRMCatalog+"/starlark:v0.5.5", fmt.Sprintf("source: %q", source))
		return err
	}
	hungry, neighbour := connectTo(t, replica), connectTo(t, replica)
	eating, eaten := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	callers.Go(func() {
		defer eaten()
		err := run(hungry, "big, kept = 'x' * (1 << 20), []\nwhile True: kept.append(big + 'y')")
		if _, full := errors.AsType[*function.OutOfMemoryError](err); !full {
			t.Errorf("the hungry script gives %v", err)
		}
	})
	for eating.Err() == nil {
		if err := run(neighbour, "for i in range(1000000): pass"); err != nil {
			t.Errorf("the neighbour gives %v", err)
			break
		}
	}
	callers.Wait()
	e2e.Check(t, run(neighbour, "kept = [str(i) * (1 << 20) for i in range(100, 180)]")) // more than a warm worker has
	e2e.WantText(t, run(hungry, "ctx.resource_list['items'] = [{'kind': 'A', 'metadata': {'name': 'x' * 100 + str(i)}} for i in range(100000)]"), "output is over the limit")
	e2e.WantText(t, metrics(t, replica), `fnpipe_worker_restarts_total{reason="out_of_memory"} 1`, `fnpipe_worker_restarts_total{reason="long_answer"} 1`)
}

func TestMaxParallelExecutionsCountsThePodsOfAllReplicas(t *testing.T) {
	t.Parallel()
	push(t, "bound:v1", "krm")
	for generation, most := range []int{2, 1} {
		configure(t, "bound", "bound", fmt.Sprintf("podExecutor: {maxParallelExecutions: %d, preferredMaxQueueLength: 1}", most))
		awaitStatus(t, "bound", fmt.Sprint(generation+1), "")
		if generation > 0 {
			awaitPods(t, shared, "bound", most)
		}
		var callers sync.WaitGroup
		for _, replica := range replicas(t, shared) {
			c := connectTo(t, replica)
			for range 4 {
				callers.Go(func() {
					if _, err := c.krm(t.Context(), "bound:v1", "sleep: 1s"); err != nil {
						t.Error(err)
					}
				})
			}
		}
		callers.Wait()
		if got := len(functionPods(t, shared, "bound")); got != most {
			t.Errorf("there are %d pods, want %d", got, most)
		}
	}
	configure(t, "bound", "bound", "podExecutor: {timeToLive: 1s}")
	awaitPods(t, shared, "bound", 0)
}
