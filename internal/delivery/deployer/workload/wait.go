package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/progress"
)

// How long a fault must last before it counts. Controllers pass through some on their
// way, and after a deployment that changed nothing its cause may just have been fixed.
const (
	graceAfterChange = 2 * time.Second
	graceOtherwise   = 15 * time.Second
)

// State is how far a function is from being ready.
type State struct {
	deploy.Status
	// Stuck is set if Reason will not go away by waiting.
	Stuck bool
}

// await looks at an installed function until it is ready, stuck or out of time, and puts its last status in result.
// A look that fails is only one more reason to wait.
func await(ctx context.Context, req deploy.Request, result *deploy.Result, look func() (State, error)) error {
	grace := graceOtherwise
	if result.Changed {
		grace = graceAfterChange
	}
	hopeful := time.Now()
	err := poll.Until(ctx, time.Second, func() (bool, error) {
		state, err := look()
		switch {
		case err == nil:
		case ctx.Err() == nil && kube.MayPass(err) && !errors.Is(err, deploy.ErrNotFound):
			state = State{Status: result.Status}
			state.Ready, state.Reason = false, err.Error()
		default:
			return false, err
		}
		if state.Reason != result.Reason && state.Reason != "" {
			progress.OrSilent(req.Progress).Busy(fmt.Sprintf("waiting for %s: %s", req.Spec.Name, state.Reason))
		}
		result.Status = state.Status
		if !state.Stuck {
			hopeful = time.Now()
		}
		return state.Ready || time.Since(hopeful) > grace, nil
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%s is not ready (%w): %s", result.Name, err, cmp.Or(result.Reason, "the cluster has not said why"))
	case err == nil && !result.Ready:
		return fmt.Errorf("%s is not ready: %s", result.Name, result.Reason)
	}
	return err
}
