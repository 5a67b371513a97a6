package tekton

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/kube"
)

const (
	// quietWait is how long a wait may last before its reason is printed.
	quietWait = 5 * time.Second
	// controllerPatience is how long Tekton may take to notice a run.
	controllerPatience = 2 * time.Minute
	// outagePatience is how long the API server may be out of reach, as in an upgrade.
	outagePatience = time.Minute
)

// follow prints each step's log in turn, until one fails or the run ends.
func (r *run) follow(ctx context.Context) error {
	for _, step := range r.task.Steps {
		if err := r.followStep(ctx, step.Name); err != nil {
			return err
		}
	}
	if _, err := r.await(ctx, "", func(corev1.ContainerState) bool { return false }); r.status.outcome().Status != "True" {
		return cmp.Or(err, errors.New("the build did not end"))
	}
	return nil
}

func (r *run) followStep(ctx context.Context, step string) error {
	started := func(s corev1.ContainerState) bool { return s.Running != nil || s.Terminated != nil }
	state, err := r.await(ctx, step, started)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if pod := r.status.PodName; step == StepReceive {
		go func() {
			if err := r.upload(ctx, pod); err != nil {
				stop(err)
			}
		}()
	}
	// A proxy may cut a quiet stream, so the log is whole only if it was opened after the step's end.
	for printed := 0; ; {
		var logErr error
		if printed, logErr = r.printLog(ctx, step, printed); kube.IsForbidden(logErr) {
			return fmt.Errorf("cannot read the build's log: %w", logErr)
		}
		if state.Terminated != nil {
			break
		}
		reopen := time.Now().Add(2 * time.Second)
		state, err = r.await(ctx, step, func(s corev1.ContainerState) bool {
			return s.Terminated != nil || started(s) && time.Now().After(reopen)
		})
		if err != nil {
			return err
		}
	}
	switch end := state.Terminated; {
	case end.ExitCode == 0:
		return nil
	case r.refresh(ctx) == nil && slices.Contains([]string{"TaskRunCancelled", "TaskRunTimeout"}, r.status.outcome().Reason):
		return r.stopped(step)
	case end.Reason == "OOMKilled":
		return fmt.Errorf("the step %q ran out of memory", step)
	default:
		return fmt.Errorf("the step %q failed with exit code %d: its output says why", step, end.ExitCode)
	}
}

// printLog prints a step's lines but for those that it has printed before, and returns their count.
func (r *run) printLog(ctx context.Context, step string, printed int) (int, error) {
	log, err := r.Client.Logs(ctx, r.Namespace, r.status.PodName, kube.LogOptions{Container: "step-" + step, Follow: true})
	if err != nil {
		return printed, err
	}
	defer log.Close()
	for count, lines := 1, bufio.NewReader(log); ; count++ {
		line, err := lines.ReadString('\n')
		if line != "" && count > printed {
			printed = count
			fmt.Fprintf(r.Log, "[%s] %s\n", step, strings.TrimRight(line, "\r\n"))
		}
		if err != nil {
			return printed, err
		}
	}
}

// await polls until a step's container is as wanted. It fails if the run ends first.
func (r *run) await(ctx context.Context, step string, wanted func(corev1.ContainerState) bool) (state corev1.ContainerState, err error) {
	began, answered := time.Now(), time.Now()
	err = poll.Until(ctx, time.Second, func() (bool, error) {
		var pod corev1.Pod
		err := r.refresh(ctx)
		if err == nil && r.status.PodName != "" {
			if err = r.Client.Get(ctx, kube.Pods, r.Namespace, r.status.PodName, &pod); kube.IsNotFound(err) {
				err = nil
			}
		}
		if errors.Is(err, errDeleted) || kube.IsForbidden(err) || err != nil && time.Since(answered) > outagePatience {
			return false, err
		} else if err != nil {
			return false, nil
		}
		answered, state = time.Now(), corev1.ContainerState{}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if container.Name == "step-"+step {
				state = container.State
			}
		}
		switch outcome := r.status.outcome(); {
		case wanted(state):
			return true, nil
		case r.status.ended():
			return false, r.stopped(step)
		case outcome.Status == "" && time.Since(began) > controllerPatience:
			return false, errors.New("nothing has started the TaskRun: see whether Tekton's controller is running")
		case time.Since(began) > quietWait && outcome.Reason != "Running" && outcome.Message != r.waiting:
			r.waiting = outcome.Message
			fmt.Fprintf(r.Log, "waiting: %s\n", r.waiting)
		}
		return false, nil
	})
	return state, err
}

// stopped gives Tekton's reason for a run that ended before a step did.
func (r *run) stopped(step string) error {
	outcome := r.status.outcome()
	if step == "" || step == StepStart {
		return fmt.Errorf("the build failed (%s): %s", outcome.Reason, outcome.Message)
	}
	return fmt.Errorf("the build stopped at the step %q (%s): %s", step, outcome.Reason, outcome.Message)
}
