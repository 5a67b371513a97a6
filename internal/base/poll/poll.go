// Package poll waits for what sends no signal.
package poll

import (
	"context"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Until calls check, at once and then ever less often down to once in longest,
// until it is done or fails. If ctx ends first, Until returns its cause.
func Until(ctx context.Context, longest time.Duration, check func() (done bool, err error)) error {
	pauses := wait.Backoff{Duration: longest / 20, Factor: 1.25, Steps: math.MaxInt32, Cap: longest}
	err := pauses.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) { return check() })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
