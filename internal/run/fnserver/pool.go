package fnserver

import (
	"context"
	"errors"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/function"
)

var errStopped = errors.New("the function has been stopped")

// Pool shares a function's process among its callers, and replaces one that has
// ended. Its zero value is ready for use.
type Pool struct {
	mu        sync.Mutex
	functions map[string]*supervised
}

// Open returns the function that key identifies, once it listens. It launches it if it is not running.
func (p *Pool) Open(ctx context.Context, key string, launch Launcher) (function.Composition, error) {
	p.mu.Lock()
	fn, known := p.functions[key]
	if !known {
		if p.functions == nil {
			p.functions = map[string]*supervised{}
		}
		fn = &supervised{shared: slot{launch: launch}, spare: slot{launch: launch}, spareTurn: make(chan struct{}, 1)}
		p.functions[key] = fn
	}
	p.mu.Unlock()
	if _, err := fn.shared.listening(ctx); err != nil {
		return nil, err
	}
	return fn, nil
}

// Close stops every process and waits for it. The functions that were opened fail from then on.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var stopping sync.WaitGroup
	for _, fn := range p.functions {
		stopping.Go(fn.shared.stop)
		stopping.Go(fn.spare.stop)
	}
	stopping.Wait()
	p.functions = nil
	return nil
}

// supervised is a function that outlives its processes.
type supervised struct {
	shared, spare slot
	spareTurn     chan struct{}
}

// RunFunction repeats a call whose process died under it, since another caller's request may have
// been the cause. The spare process takes one call at a time, so only the cause fails again.
func (f *supervised) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp, err := f.shared.call(ctx, req)
	if !errors.Is(err, errExited) {
		return rsp, err
	}
	select {
	case f.spareTurn <- struct{}{}:
		defer func() { <-f.spareTurn }()
		return f.spare.call(ctx, req)
	case <-ctx.Done():
		return nil, err
	}
}

// slot holds at most one live process.
type slot struct {
	launch Launcher

	mu      sync.Mutex
	current *server
	stopped bool
}

func (s *slot) call(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	running, err := s.listening(ctx)
	if err != nil {
		return nil, err
	}
	return running.call(ctx, req)
}

// listening starts a process unless there is one. The start goes on, for other callers, if ctx ends first.
func (s *slot) listening(ctx context.Context) (*server, error) {
	s.mu.Lock()
	if s.stopped {
		s.mu.Unlock()
		return nil, errStopped
	}
	if s.current == nil || s.current.hasExited() {
		s.current = start(context.WithoutCancel(ctx), s.launch)
	}
	current := s.current
	s.mu.Unlock()
	select {
	case <-current.started:
		return current, current.startErr
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *slot) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	if s.current != nil {
		s.current.kill()
		<-s.current.exited
	}
}
