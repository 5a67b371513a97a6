package pool

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const startTime = 2 * time.Second

type worker struct {
	lost    context.Context
	lose    context.CancelFunc
	holders atomic.Int32
	stops   atomic.Int32
	t       *testing.T
}

func (w *worker) Lost() <-chan struct{} { return w.lost.Done() }

func (w *worker) Stop() {
	if w.lose(); w.stops.Add(1) > 1 || w.holders.Load() > 0 {
		w.t.Errorf("stopped %d times, with %d holders", w.stops.Load(), w.holders.Load())
	}
}

// rig is a pool on a fake clock, whose workers take startTime to start.
type rig struct {
	*Pool[*worker]
	t       *testing.T
	starts  atomic.Int32
	failure atomic.Pointer[error]
	workers sync.Map
}

func withRig(t *testing.T, settings Settings, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t}
		r.Pool = New(settings, r.start)
		test(t, r)
		r.Retire()
		time.Sleep(time.Hour)
		r.want(Stats{})
		r.workers.Range(func(w, _ any) bool {
			if w.(*worker).stops.Load() != 1 {
				t.Error("a worker was never stopped")
			}
			return true
		})
	})
}

func (r *rig) start() (*worker, error) {
	r.starts.Add(1)
	time.Sleep(startTime)
	if err := r.failure.Load(); err != nil {
		return nil, *err
	}
	w := &worker{t: r.t}
	w.lost, w.lose = context.WithCancel(context.Background())
	r.workers.Store(w, nil)
	return w, nil
}

func (r *rig) hold(ctx context.Context, d time.Duration) (*worker, error) {
	w, release, err := r.Acquire(ctx)
	if err == nil {
		w.holders.Add(1)
		time.Sleep(d)
		w.holders.Add(-1)
		release()
	}
	return w, err
}

// holdLater returns once the caller holds a worker or waits for one.
func (r *rig) holdLater(ctx context.Context, d time.Duration) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := r.hold(ctx, d)
		done <- err
	}()
	synctest.Wait()
	return done
}

func (r *rig) want(want Stats) {
	r.t.Helper()
	if synctest.Wait(); r.Stats() != want {
		r.t.Errorf("got %+v, want %+v", r.Stats(), want)
	}
}

var usual = Settings{Max: 3, Preferred: 2, PerInstance: 4, Queue: 8, TTL: time.Minute}

func TestWaitersShareAColdStartAndLoadAddsInstancesUpToMax(t *testing.T) {
	withRig(t, usual, func(t *testing.T, r *rig) {
		for range 8 {
			r.holdLater(t.Context(), time.Minute)
		}
		r.want(Stats{Starting: 1, Waiting: 8})
		time.Sleep(startTime)
		r.want(Stats{Ready: 1, Starting: 1, Busy: 4, Waiting: 4})
		time.Sleep(10 * startTime)
		r.want(Stats{Ready: 3, Busy: 8})
	})
}

func TestPreferredLoadStartsNothing(t *testing.T) {
	withRig(t, usual, func(t *testing.T, r *rig) {
		r.holdLater(t.Context(), time.Minute)
		r.holdLater(t.Context(), time.Minute)
		time.Sleep(10 * startTime)
		r.want(Stats{Ready: 1, Busy: 2})
	})
}

func TestACallerWhoLeavesAColdStartLeavesNoLoad(t *testing.T) {
	withRig(t, usual, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithTimeout(t.Context(), startTime/2)
		defer cancel()
		if _, err := r.hold(ctx, 0); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		time.Sleep(startTime)
		r.Sweep()
		r.want(Stats{Ready: 1})
		time.Sleep(usual.TTL)
		r.Sweep()
		r.want(Stats{})
	})
}

func TestTheQueueIsBoundedAndServedInOrder(t *testing.T) {
	withRig(t, Settings{Max: 1, Preferred: 1, PerInstance: 1, Queue: 3}, func(t *testing.T, r *rig) {
		var turns []<-chan error
		for range 3 {
			turns = append(turns, r.holdLater(t.Context(), time.Second))
		}
		if _, err := r.hold(t.Context(), 0); !errors.Is(err, ErrFull) {
			t.Errorf("got %v, want ErrFull", err)
		}
		for i, turn := range turns {
			if err := <-turn; err != nil || i < 2 && len(turns[i+1]) > 0 {
				t.Errorf("caller %d got %v, or was overtaken", i, err)
			}
		}
	})
}

func TestAFailedStartReachesEveryWaiterAndTheNextCallerTriesAgain(t *testing.T) {
	withRig(t, usual, func(t *testing.T, r *rig) {
		failure := errors.New("no such image")
		r.failure.Store(&failure)
		a, b := r.holdLater(t.Context(), 0), r.holdLater(t.Context(), 0)
		if x, y := <-a, <-b; !errors.Is(x, failure) || !errors.Is(y, failure) || r.starts.Load() != 1 {
			t.Errorf("got %v and %v from %d starts", x, y, r.starts.Load())
		}
		r.failure.Store(nil)
		if _, err := r.hold(t.Context(), 0); err != nil {
			t.Error(err)
		}
	})
}

func TestWarmInstancesOutliveTheirTTLAndAreReplacedWithBackoff(t *testing.T) {
	warm := usual
	warm.Min = 2
	withRig(t, warm, func(t *testing.T, r *rig) {
		r.Sweep()
		time.Sleep(time.Hour)
		r.Sweep()
		r.want(Stats{Ready: 2})

		w, _ := r.hold(t.Context(), 0)
		r.failure.Store(new(errors.New("no room")))
		w.lose()
		for range startBackoff / time.Second {
			time.Sleep(time.Second)
			r.Sweep()
		}
		if r.starts.Load() != 3 {
			t.Errorf("%d starts, want one more than the first two", r.starts.Load())
		}
		r.failure.Store(nil)
		time.Sleep(startBackoff)
		r.Sweep()
		time.Sleep(startTime)
		r.want(Stats{Ready: 2})
	})
}

func TestScalingUpAfterAnExpiryLeavesTheLiveInstanceAlone(t *testing.T) {
	withRig(t, Settings{Max: 2, Preferred: 1, PerInstance: 1, Queue: 8, TTL: time.Minute}, func(t *testing.T, r *rig) {
		r.holdLater(t.Context(), 2*startTime)
		long := r.holdLater(t.Context(), 10*time.Minute)
		time.Sleep(5 * time.Minute)
		r.Sweep()
		r.want(Stats{Ready: 1, Busy: 1})
		r.holdLater(t.Context(), time.Minute)
		time.Sleep(startTime)
		r.want(Stats{Ready: 2, Busy: 2})
		<-long
	})
}

func TestRetiringSendsWaitersAwayAndLetsHoldersFinish(t *testing.T) {
	withRig(t, Settings{Max: 1, Preferred: 1, PerInstance: 1, Queue: 8}, func(t *testing.T, r *rig) {
		holder, waiter := r.holdLater(t.Context(), time.Minute), r.holdLater(t.Context(), 0)
		time.Sleep(2 * startTime)
		r.Retire()
		if x, y := <-waiter, <-holder; !errors.Is(x, ErrRetired) || y != nil {
			t.Errorf("the waiter got %v and the holder %v", x, y)
		}
	})
}

func TestRandomUseKeepsTheBoundsAndLeaksNothing(t *testing.T) {
	withRig(t, usual, func(t *testing.T, r *rig) {
		var callers sync.WaitGroup
		var served atomic.Int32
		for seed := range uint64(32) {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				seconds := func(n int) time.Duration { return time.Duration(random.IntN(n)) * time.Second }
				for range 100 {
					ctx, cancel := context.WithTimeout(t.Context(), seconds(4))
					w, err := r.hold(ctx, seconds(3))
					if cancel(); err == nil {
						served.Add(1)
					}
					switch random.IntN(30) {
					case 0:
						r.Adopt(r.start)
					case 1, 2:
						if err == nil {
							w.lose()
						}
					default:
						r.Sweep()
					}
					if s := r.Stats(); s.Ready > usual.Max || s.Waiting > usual.Queue || err == nil && int(w.holders.Load()) > usual.PerInstance {
						t.Errorf("out of bounds: %+v", s)
					}
					time.Sleep(seconds(3))
				}
			})
		}
		if callers.Wait(); served.Load() < 500 {
			t.Errorf("only %d callers were served", served.Load())
		}
	})
}
