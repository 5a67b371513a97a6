package poll

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestUntilSlowsDownToTheLongestPauseAndEndsWithTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late := errors.New("too late")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, late)
		defer cancel()
		var pauses []time.Duration
		last := time.Now()
		err := Until(ctx, time.Second, func() (bool, error) {
			pauses, last = append(pauses, time.Since(last)), time.Now()
			return false, nil
		})
		if !errors.Is(err, late) || pauses[0] != 0 || pauses[1] != time.Second/20 || pauses[len(pauses)-1] != time.Second {
			t.Errorf("got %v after the pauses %v", err, pauses)
		}
	})
}
