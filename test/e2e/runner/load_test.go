//go:build e2e

package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const (
	loadCallers  = 64
	callsEach    = 500
	loadDeadline = 8 * time.Minute
	// thinkTime leaves a small machine the CPU to start pods.
	thinkTime = 250 * time.Millisecond
)

// load is callers who each check that every answer is to their own question.
type load struct {
	answers [2]atomic.Int64 // by protocol
	rolled  atomic.Bool
	stop    atomic.Bool
	callers sync.WaitGroup
}

func (l *load) call(ctx context.Context, c caller, protocol int, mark string) (string, error) {
	if protocol == 1 {
		return c.compose(ctx, "load:composition", map[string]any{"mark": mark, "sleep": "50ms"})
	}
	list, err := c.krm(ctx, "load:krm", "sleep: 50ms, mark: "+mark)
	if err != nil {
		return "", err
	}
	l.rolled.CompareAndSwap(false, logged(list, "greeting") == "rolled")
	return markOf(list), nil
}

func (l *load) start(t *testing.T, connections []caller) {
	ctx, cancel := context.WithTimeout(t.Context(), loadDeadline)
	t.Cleanup(func() { cancel(); l.callers.Wait() })
	for i := range loadCallers {
		l.callers.Go(func() {
			for n := 0; n < callsEach && !l.stop.Load(); n++ {
				mark, protocol := fmt.Sprintf("caller-%d-call-%d", i, n), i/len(connections)%2
				if got, err := l.call(ctx, connections[i%len(connections)], protocol, mark); err != nil || got != mark {
					t.Errorf("%s got %q, %v", mark, got, err)
					return
				}
				l.answers[protocol].Add(1)
				time.Sleep(thinkTime)
			}
		})
	}
}

// progress waits for more answers than can have been in flight.
func (l *load) progress(t *testing.T) {
	t.Helper()
	krm, composition := l.answers[0].Load(), l.answers[1].Load()
	e2e.Eventually(t, func() error {
		if !t.Failed() && min(l.answers[0].Load()-krm, l.answers[1].Load()-composition) < 2*loadCallers {
			return errors.New("the callers are stuck")
		}
		return nil
	})
}

// This test changes the template of every pool, so it does not run in parallel.
func TestLoadSurvivesLostPodsANewTemplateAndARestart(t *testing.T) {
	push(t, "load:krm", "krm")
	push(t, "load:composition", "composition")
	configure(t, "load", "load", "podExecutor: {maxParallelExecutions: 2, preferredMaxQueueLength: 12}")
	awaitStatus(t, "load", "1", "")
	before := replicas(t, shared)
	var connections []caller
	for _, replica := range before {
		// Each replica has callers at first, who go to any other once it is gone.
		options, first := forwarded(t, shared), dialPod(t, replica, runnerapi.Port)
		options.Dial = firstThen(first, options.Dial)
		connections = append(connections, connect(t, options))
	}
	l := &load{}
	l.start(t, connections)
	l.progress(t)

	for i, pod := range functionPods(t, shared, "load") {
		e2e.Check(t, client.IgnoreNotFound(shared.Delete(t.Context(), &pod, client.GracePeriodSeconds(int64(i%2*30)))))
	}
	l.progress(t)

	template := &corev1.PodTemplate{}
	e2e.Check(t, shared.Get(t.Context(), client.ObjectKey{Namespace: shared.Functions, Name: "base-pod-template"}, template))
	template.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "GREETING", Value: "rolled"}}
	template.Template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "missing"}, {Name: "pull"}}
	e2e.Must(e2e.Kubectl("", "create", "secret", "docker-registry", "pull", "--namespace", shared.Functions,
		"--docker-server", shared.Registry, "--docker-username=robot", "--docker-password=unused"))(t)
	e2e.Check(t, shared.Update(t.Context(), template))
	e2e.Eventually(t, func() error {
		for _, pod := range functionPods(t, shared, "load") {
			if len(pod.Spec.Containers[0].Env) == 0 {
				return fmt.Errorf("%s is from the old template", pod.Name)
			}
		}
		return nil
	})
	l.progress(t)

	e2e.Check(t, shared.Delete(t.Context(), &before[0]))
	e2e.Eventually(t, func() error {
		if left := pods(t, shared.Functions, client.MatchingLabels{"fnpipe.dev/runner": before[0].Name}); len(left) > 0 {
			return fmt.Errorf("%s outlived its replica", left[0].Name)
		}
		return nil
	})
	l.progress(t)
	l.stop.Store(true)
	if l.callers.Wait(); !l.rolled.Load() {
		t.Error("no answer came from the new template")
	}
	t.Logf("%d KRM and %d composition calls", l.answers[0].Load(), l.answers[1].Load())
	e2e.WantText(t, metrics(t, before[1]), `fnpipe_runner_calls_total{executor="pod",function="load",outcome="ok"}`, "fnpipe_runner_pod_start_seconds_count")

	configure(t, "load", "load", "podExecutor: {timeToLive: 1s}")
	awaitPods(t, shared, "load", 0)
	e2e.Check(t, shared.Delete(t.Context(), template))
	e2e.Eventually(t, func() error {
		return shared.Get(t.Context(), client.ObjectKeyFromObject(template), &corev1.PodTemplate{})
	})
	e2e.Eventually(t, shared.Available)
}

func firstThen[T any](first, later func(context.Context) (T, error)) func(context.Context) (T, error) {
	var used atomic.Bool
	return func(ctx context.Context) (T, error) {
		if used.Swap(true) {
			return later(ctx)
		}
		return first(ctx)
	}
}
