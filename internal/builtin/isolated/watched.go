package isolated

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"golang.org/x/sync/semaphore"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
)

// lookInterval is longer than most calls, which then cost no look at all.
const lookInterval = 2 * time.Millisecond

// Watched returns a builtin that runs in this process, and fails when a call holds more than memory bytes.
// That spares a short run the start of a worker, which would take longer than the run.
func Watched(d builtin.Definition, memory uint64) builtin.Definition {
	inner := d
	if d.KRM != nil {
		d.KRM = func(release builtin.Release) function.KRM {
			fn := inner.KRM(release)
			return function.KRMFunc(func(ctx context.Context, list *function.ResourceList) error {
				return watch(ctx, memory, func(ctx context.Context) error { return fn.Process(ctx, list) })
			})
		}
		return d
	}
	d.Composition = func(release builtin.Release) function.Composition {
		fn := inner.Composition(release)
		return function.CompositionFunc(func(ctx context.Context, req *fnv1.RunFunctionRequest) (rsp *fnv1.RunFunctionResponse, err error) {
			err = watch(ctx, memory, func(ctx context.Context) (err error) {
				rsp, err = fn.RunFunction(ctx, req)
				return err
			})
			if errors.Is(err, memoryError(memory)) {
				return fatal(req, err), nil
			}
			return rsp, err
		})
	}
	return d
}

type memoryError uint64

func (e memoryError) Error() string {
	return fmt.Sprintf("the function passed the limit of %d MiB of memory", uint64(e)>>20)
}

const wholeProcess = math.MaxInt32

var (
	// calls has one part for each call, and all of them for a call that must be alone.
	calls        = semaphore.NewWeighted(wholeProcess)
	begun, ended atomic.Int64
)

// watch makes a call that changes nothing if it is interrupted. Go cannot tell whose memory is
// whose, so a call is blamed only for what the process gained while no other ran.
func watch(ctx context.Context, memory uint64, call func(context.Context) error) error {
	alone, err := attempt(ctx, 1, memory, call)
	if errors.Is(err, memoryError(memory)) && !alone {
		_, err = attempt(ctx, wholeProcess, memory, call)
	}
	return err
}

func attempt(ctx context.Context, parts int64, memory uint64, call func(context.Context) error) (alone bool, err error) {
	if err := calls.Acquire(ctx, parts); err != nil {
		return false, err
	}
	defer calls.Release(parts)
	if parts == wholeProcess {
		runtime.GC() // or what the first attempt left would be room for this one
	}
	endedBefore := ended.Load()
	begun.Add(1)
	defer ended.Add(1)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(lookInterval, func() {
		if outgrows(ctx, memory) {
			stop(memoryError(memory))
		}
	}).Stop()
	if err = call(ctx); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return begun.Load() == endedBefore+1, err
}

// outgrows reports whether the heap gains memory bytes before ctx ends. Garbage does not count.
func outgrows(ctx context.Context, memory uint64) bool {
	most := heapBytes() + memory
	for next, looks := most, time.Tick(lookInterval); ctx.Err() == nil; <-looks {
		if heapBytes() <= next {
			continue
		}
		runtime.GC()
		live := heapBytes()
		if live > most {
			return true
		}
		next = max(most, live+memory/4) // not a collection at every look
	}
	return false
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
