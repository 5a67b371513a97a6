package pool

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/fair"
)

func TestATenantGetsPastAnothersHungCalls(t *testing.T) {
	withRig(t, Settings{Max: 1, Preferred: 1, PerInstance: 2, Queue: 3, TTL: time.Hour}, func(t *testing.T, r *rig) {
		flood, quiet := fair.WithTenant(t.Context(), "flood"), fair.WithTenant(t.Context(), "quiet")
		var last <-chan error
		for range 5 {
			last = r.holdLater(flood, time.Minute)
			time.Sleep(startTime)
			synctest.Wait()
		}
		r.holdLater(quiet, time.Minute)
		r.want(Stats{Ready: 1, Busy: 3, Waiting: 3})

		second := r.holdLater(quiet, 0)
		if err := <-last; !errors.Is(err, ErrFull) {
			t.Errorf("the flood's last call gives %v", err)
		}
		if err := <-second; err != nil {
			t.Errorf("the quiet tenant's second call gives %v", err)
		}
	})
}
