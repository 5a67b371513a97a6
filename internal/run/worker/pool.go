// Package worker evaluates what users wrote in confined processes, where a crash, a leak or an
// endless loop harms only its own call. A worker is any program that calls [workerio.Serve].
package worker

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/run/workerio"
)

const (
	// patience is how long a call keeps its core. After that it makes room for
	// another, so that a few endless programs do not hold up all the rest.
	patience = time.Second
	// maxSlow is how many calls may go on beside those that have a core.
	maxSlow = 8
	// maxSpare is how many idle workers are kept beyond one to a core, for programs that take turns.
	maxSpare = 4
	idleTime = time.Minute
)

// Spec says how to start a worker. Calls with equal specs share workers.
type Spec struct {
	// Args begin with the program's path, and Env is its whole environment.
	Args, Env []string
	// Protocol is what the worker must say that it speaks.
	Protocol string
	// Runtime are the files that the program needs to start, besides its own.
	Runtime []string
	// Read are the only other files and folders that it may read. It may write none.
	Read []string
	// Memory is how many bytes a call may take, or 0 for [DefaultMemory].
	Memory int64
	// IsGo says that all its memory is Go's. It is then told its limit, and kept though it has grown, since that is garbage.
	IsGo bool
}

func (s Spec) equal(other Spec) bool {
	return s.Protocol == other.Protocol && s.Memory == other.Memory && slices.Equal(s.Read, other.Read) &&
		slices.Equal(s.Args, other.Args) && slices.Equal(s.Env, other.Env) && slices.Equal(s.Runtime, other.Runtime)
}

// Pool starts workers as calls need them, and stops those that are idle. They also end
// with this process. It is safe for concurrent use.
type Pool struct {
	cores, slow chan struct{}
	// budget, in a server, takes the place of those.
	budget    *shares
	restarted func(Reason)

	mu     sync.Mutex
	idle   []*worker // the most recently used is last
	queues []*queue  // one for each spec
}

// Shared returns the pool of this process, which has a worker for each core.
var Shared = sync.OnceValue(func() *Pool { return NewPool(runtime.GOMAXPROCS(0)) })

// NewPool returns a pool that makes size calls at once.
func NewPool(size int) *Pool {
	return &Pool{cores: make(chan struct{}, size), slow: make(chan struct{}, maxSlow)}
}

// Call returns a worker's answer. If ctx ends first, the worker is killed. One that
// dies gives a [*CrashError] or a [*function.OutOfMemoryError].
func (p *Pool) Call(ctx context.Context, spec Spec, request []byte) ([]byte, error) {
	if p.budget != nil {
		return p.callWithinBudget(ctx, spec, request)
	}
	queue := p.queueOf(spec)
	for {
		self := newPassenger(request)
		select {
		case p.cores <- struct{}{}:
			leave := p.holdCore()
			defer leave()
			if answer, ok := p.callTogether(ctx, spec, request, queue); ok {
				return answer, nil
			}
			return p.callWarm(ctx, spec, request)
		case queue.waiting <- self:
			if answer, ok := self.await(ctx); ok {
				return answer, nil
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (p *Pool) callWarm(ctx context.Context, spec Spec, request []byte) (answer []byte, err error) {
	w := p.take(spec)
	if w == nil {
		p.makeRoom()
		if w, err = start(ctx, spec); err != nil {
			return nil, err
		}
	}
	answer, err = p.ask(ctx, w, request)
	p.giveBack(w, err)
	return answer, err
}

// giveBack keeps a worker for the next call, unless its last has failed or worn it out.
func (p *Pool) giveBack(w *worker, failure error) {
	switch {
	case failure != nil:
		w.stop()
	case w.isWorn():
		p.note(Worn)
		w.stop()
	default:
		p.put(w)
	}
}

// ask makes a call. In a server, one that takes long gives way to all else on the CPU.
func (p *Pool) ask(ctx context.Context, w *worker, request []byte) ([]byte, error) {
	maxAnswer := workerio.MaxMessage
	if p.budget != nil {
		maxAnswer = limit.Answer(len(request))
		overdue := time.AfterFunc(patience, w.giveWay)
		defer func() { w.gaveWay = !overdue.Stop() }()
	}
	answers, err := w.call(ctx, maxAnswer, request)
	if err != nil {
		return nil, err
	}
	return answers[0], nil
}

// holdCore keeps the core that its caller has taken, until that leaves or has used up its patience.
func (p *Pool) holdCore() (leave func()) {
	done := make(chan struct{})
	overdue := time.AfterFunc(patience, func() {
		select {
		case p.slow <- struct{}{}:
			<-p.cores
			<-done
			<-p.slow
		case <-done:
			<-p.cores
		}
	})
	return func() {
		close(done)
		if overdue.Stop() {
			<-p.cores
		}
	}
}

// take returns an idle worker of a spec, or nil.
func (p *Pool) take(spec Spec) *worker {
	for {
		w := p.remove(func(w *worker) bool { return w.spec.equal(spec) })
		if w == nil || w.isUsable() {
			return w
		}
		w.stop()
	}
}

// remove takes out the most recently used idle worker that matches, or returns nil.
func (p *Pool) remove(matches func(*worker) bool) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, w := range slices.Backward(p.idle) {
		if matches(w) {
			p.idle = slices.Delete(p.idle, i, i+1)
			w.expiry.Stop()
			return w
		}
	}
	return nil
}

func (p *Pool) put(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.expiry = time.AfterFunc(idleTime, func() { p.expire(w) })
	p.idle = append(p.idle, w)
	if surplus := len(p.idle) - cap(p.cores) - maxSpare; surplus > 0 {
		p.idle[surplus-1].expiry.Reset(0)
	}
}

func (p *Pool) expire(w *worker) {
	if p.remove(func(other *worker) bool { return other == w }) != nil {
		w.stop()
	}
}

// Close stops the idle workers. The pool can still be used.
func (p *Pool) Close() {
	all := func(*worker) bool { return true }
	for w := p.remove(all); w != nil; w = p.remove(all) {
		w.stop()
	}
}
