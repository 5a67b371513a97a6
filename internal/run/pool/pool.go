// Package pool shares costly instances, such as pods, among callers. It starts them
// as load demands, queues a bounded number of callers, and stops those that are idle.
package pool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/fair"
)

// Failures of [Pool.Acquire].
var (
	ErrFull    = errors.New("the queue is full")
	ErrRetired = errors.New("the pool has been replaced")
)

// startBackoff follows a failed start that no caller is left waiting on.
const startBackoff = 30 * time.Second

// Instance is a member of a pool.
type Instance interface {
	// Lost is closed when the instance can take no further calls, and by Stop at the latest.
	Lost() <-chan struct{}
	// Stop frees it. It is called once, when no caller holds the instance, and must not block.
	Stop()
}

// Settings shape a pool.
type Settings struct {
	// Min instances are kept however long they are idle, and there are never more than Max.
	Min, Max int
	// Preferred is the load on every instance beyond which another is started.
	Preferred int
	// PerInstance is the most callers that hold one instance, and Queue the most that wait.
	PerInstance, Queue int
	// TTL is how long an idle instance is kept.
	TTL time.Duration
}

// Stats is a pool at one moment.
type Stats struct{ Ready, Starting, Busy, Waiting int }

// Pool is safe for concurrent use.
type Pool[T Instance] struct {
	start func() (T, error)

	mu       sync.Mutex
	settings Settings
	members  []*member[T]
	waiters  []*waiter[T]
	// holding has the number of places of each tenant.
	holding   map[string]int
	starting  int
	held      int
	notBefore time.Time
	retired   bool
}

type member[T Instance] struct {
	instance T
	load     int
	lastUsed time.Time
	removed  bool
}

type waiter[T Instance] struct {
	tenant string
	turn   chan grant[T]
}

type grant[T Instance] struct {
	member *member[T]
	err    error
}

// New returns a pool that gets instances from start. No caller's leaving interrupts that.
func New[T Instance](settings Settings, start func() (T, error)) *Pool[T] {
	return &Pool[T]{settings: settings, start: start, holding: map[string]int{}}
}

// Acquire waits for a place on an instance. The tenant that holds the fewest is served first,
// and its callers as they came. Unless it fails, the caller calls release once.
func (p *Pool[T]) Acquire(ctx context.Context) (instance T, release func(), err error) {
	tenant, _ := fair.Tenant(ctx)
	turn := make(chan grant[T], 1)
	w := &waiter[T]{tenant, turn}
	p.change(func() {
		if p.retired {
			turn <- grant[T]{err: ErrRetired}
		} else {
			p.waiters = append(p.waiters, w)
		}
	})
	select {
	case g := <-turn:
		if g.err != nil {
			return instance, nil, g.err
		}
		return g.member.instance, func() { p.change(func() { p.release(tenant, g.member) }) }, nil
	case <-ctx.Done():
		p.change(func() {
			if i := slices.Index(p.waiters, w); i >= 0 {
				p.waiters = slices.Delete(p.waiters, i, i+1)
			} else if g := <-turn; g.err == nil {
				p.release(tenant, g.member) // its turn came as it left
			}
		})
		return instance, nil, context.Cause(ctx)
	}
}

// Adopt adds an instance that already exists, once ready returns it.
func (p *Pool[T]) Adopt(ready func() (T, error)) { p.change(func() { p.launch(ready) }) }

// Configure replaces the settings, and starts instances up to their Min.
func (p *Pool[T]) Configure(settings Settings) { p.change(func() { p.settings = settings }) }

// Retire turns away every waiting and later caller, and stops each instance once it is free.
func (p *Pool[T]) Retire() {
	p.change(func() {
		p.retired = true
		p.failWaiters(ErrRetired)
	})
}

// Sweep stops the instances that have been idle too long.
func (p *Pool[T]) Sweep() {
	p.change(func() {
		for _, m := range slices.Backward(slices.Clone(p.members)) {
			if len(p.members) > p.settings.Min && m.load == 0 && time.Since(m.lastUsed) >= p.settings.TTL {
				p.remove(m)
			}
		}
	})
}

// Stats counts instances and callers.
func (p *Pool[T]) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Stats{Ready: len(p.members), Starting: p.starting, Busy: p.held, Waiting: len(p.waiters)}
}

// change is the only way to alter the pool, so every alteration is followed by what it makes possible.
func (p *Pool[T]) change(alter func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prune()
	alter()
	p.prune()
	p.serve()
	p.shed()
	if p.wantsAnother() {
		p.launch(p.start)
	}
}

func (p *Pool[T]) prune() {
	for i := len(p.members) - 1; i >= 0; i-- {
		if m := p.members[i]; p.retired || isClosed(m.instance.Lost()) || len(p.members) > p.settings.Max {
			p.remove(m)
		}
	}
}

// wantsAnother allows one start at a time, so that waiters share it.
func (p *Pool[T]) wantsAnother() bool {
	size, demand := len(p.members), len(p.waiters)
	for _, m := range p.members {
		demand += m.load
	}
	switch {
	case p.retired || p.starting > 0 || size >= p.settings.Max:
		return false
	case size == 0 && demand > 0:
		return true
	default:
		return (size < p.settings.Min || demand > size*p.settings.Preferred) && !time.Now().Before(p.notBefore)
	}
}

func (p *Pool[T]) launch(start func() (T, error)) {
	p.starting++
	go func() {
		instance, err := start()
		p.change(func() {
			p.starting--
			if err == nil {
				p.members = append(p.members, &member[T]{instance: instance, lastUsed: time.Now()})
				return
			}
			p.notBefore = time.Now().Add(startBackoff)
			if len(p.members)+p.starting == 0 {
				p.failWaiters(err)
			}
		})
		if err == nil {
			<-instance.Lost()
			p.change(func() {})
		}
	}()
}

func (p *Pool[T]) failWaiters(err error) {
	for _, w := range p.waiters {
		w.turn <- grant[T]{err: err}
	}
	p.waiters = nil
}

func (p *Pool[T]) release(tenant string, m *member[T]) {
	if p.holding[tenant]--; p.holding[tenant] == 0 {
		delete(p.holding, tenant)
	}
	p.held--
	m.lastUsed = time.Now()
	m.load--
	if m.removed && m.load == 0 {
		m.instance.Stop()
	}
}

func (p *Pool[T]) remove(m *member[T]) {
	p.members = slices.DeleteFunc(p.members, func(other *member[T]) bool { return other == m })
	m.removed = true
	if m.load == 0 {
		m.instance.Stop()
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
