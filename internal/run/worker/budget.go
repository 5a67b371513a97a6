package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/fair"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/run/workerio"
)

const (
	// smallMemory is what a call may take in a worker that is kept warm. Nearly all need less.
	smallMemory = 64 << 20
	// overhead is what a worker holds at its start, with the slack of its limit.
	overhead = 96 << 20
)

// shares divides a server's memory for workers in two. Small workers share one part. A call that does
// not fit in one starts again in a worker of its own, once the other part has all that it may take.
// So the limits of all workers together stay within the budget, and hungry calls wait only for each other.
type shares struct {
	// small counts workers, up to places, and large counts bytes.
	small, large *fair.Semaphore
	places       int64
	// most is what one call can be given.
	most int64
}

// SetBudget holds all the workers together to a budget, and shares
// them among the tenants of package fair. Call it before any call. restarted may be nil.
func (p *Pool) SetBudget(all Budget, restarted func(Reason)) {
	const each = smallMemory + overhead
	bytes := all.Bytes()
	small := max(bytes/2-overhead, 2*each)
	places, large := min(small/each, int64(cap(p.cores)+maxSlow)), bytes-small
	p.budget = &shares{small: fair.NewSemaphore(places, places), large: fair.NewSemaphore(large, large), places: places, most: large - overhead}
	p.restarted = restarted
}

// MostMemory returns how many bytes one call can be given, or 0 if the pool has no budget.
func (p *Pool) MostMemory() int64 {
	if p.budget == nil {
		return 0
	}
	return p.budget.most
}

func (p *Pool) callWithinBudget(ctx context.Context, spec Spec, request []byte) ([]byte, error) {
	memory := min(cmp.Or(spec.Memory, DefaultMemory), p.budget.most)
	spec.Memory = min(memory, smallMemory)
	answer, err := p.callSmall(ctx, spec, request)
	// A refused allocation can show as any crash, and what earlier calls left may be the cause.
	if reason := reasonFor(err); reason == OutOfMemory || reason == Crashed {
		p.note(Outgrown)
		spec.Memory = memory
		answer, err = p.callLarge(ctx, spec, request)
	}
	reason := reasonFor(err)
	p.note(reason)
	switch {
	case reason == LongAnswer:
		return nil, limit.ErrAnswer
	case reason == OutOfMemory && memory == p.budget.most:
		return nil, atMostError{&function.OutOfMemoryError{Limit: memory}}
	}
	return answer, err
}

func (p *Pool) callSmall(ctx context.Context, spec Spec, request []byte) ([]byte, error) {
	release, err := p.budget.small.Acquire(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer release()
	return p.callWarm(ctx, spec, request)
}

func (p *Pool) callLarge(ctx context.Context, spec Spec, request []byte) ([]byte, error) {
	release, err := p.budget.large.Acquire(ctx, spec.Memory+overhead)
	if err != nil {
		return nil, err
	}
	defer release()
	w, err := start(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer w.stop()
	return p.ask(ctx, w, request)
}

// makeRoom stops idle workers of other specs, until there is a place for the one that is about to start.
func (p *Pool) makeRoom() {
	for p.budget != nil {
		w := p.remove(func(w *worker) bool {
			return w == p.idle[0] && int64(len(p.idle))+p.budget.small.Used() > p.budget.places
		})
		if w == nil {
			return
		}
		w.stop()
	}
}

// atMostError is an out-of-memory error that the step cannot mend by asking for more.
type atMostError struct{ cause *function.OutOfMemoryError }

func (e atMostError) Unwrap() error { return e.cause }

func (e atMostError) Error() string {
	return fmt.Sprintf("the function ran out of memory at %s, the most that the server's --worker-memory leaves for one call", function.FormatMemory(e.cause.Limit))
}

// Reason is why a worker had to be replaced.
type Reason string

// The reasons.
const (
	// Outgrown is a small worker whose call starts again with more memory.
	Outgrown    Reason = "outgrown"
	OutOfMemory Reason = "out_of_memory"
	Crashed     Reason = "crashed"
	// Interrupted is a call that timed out, or whose caller left.
	Interrupted Reason = "interrupted"
	LongAnswer  Reason = "long_answer"
	// Worn is a worker that kept too much memory after its call, or took so long that it lost its priority.
	Worn Reason = "worn"
)

// Reasons lists them all.
func Reasons() []Reason {
	return []Reason{Outgrown, OutOfMemory, Crashed, Interrupted, LongAnswer, Worn}
}

// reasonFor returns "" for an error that cost no worker.
func reasonFor(err error) Reason {
	if _, full := errors.AsType[*function.OutOfMemoryError](err); full {
		return OutOfMemory
	} else if _, crashed := errors.AsType[*CrashError](err); crashed {
		return Crashed
	} else if _, killed := errors.AsType[interruption](err); killed {
		return Interrupted
	} else if errors.Is(err, workerio.ErrTooLong) {
		return LongAnswer
	}
	return ""
}

func (p *Pool) note(reason Reason) {
	if p.restarted != nil && reason != "" {
		p.restarted(reason)
	}
}
