// Package fair shares what a server has among its tenants, so that one cannot stop another.
package fair

import (
	"container/list"
	"context"
	"sync"
)

type tenantKey struct{}

// WithTenant returns the context for work that a server does for one of its tenants.
func WithTenant(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, tenantKey{}, name)
}

// Tenant returns whom the work is for. Outside a server, that is nobody.
func Tenant(ctx context.Context) (name string, found bool) {
	name, found = ctx.Value(tenantKey{}).(string)
	return name, found
}

// Semaphore lends out an amount. Tenants take turns, and one gets more only while it holds less
// than is free. So one tenant leaves half to the others, however long it keeps what it has.
type Semaphore struct {
	size, each int64

	mu      sync.Mutex
	used    int64
	tenants map[string]*tenant
	// turns has each *tenant that waits. The first is next.
	turns list.List
}

type tenant struct {
	name    string
	held    int64
	waiters list.List // of *waiter
	turn    *list.Element
}

type waiter struct {
	amount  int64
	granted chan struct{}
}

// NewSemaphore returns a semaphore of a size, which gives no more to a tenant that holds each.
func NewSemaphore(size, each int64) *Semaphore {
	return &Semaphore{size: size, each: each, tenants: map[string]*tenant{}}
}

// Acquire waits until the context's tenant can have an amount, which must be within
// the size. Unless it fails, the caller calls release once.
func (s *Semaphore) Acquire(ctx context.Context, amount int64) (release func(), err error) {
	name, _ := Tenant(ctx)
	w := &waiter{amount: amount, granted: make(chan struct{})}
	s.mu.Lock()
	t := s.tenants[name]
	if t == nil {
		t = &tenant{name: name}
		s.tenants[name] = t
	}
	place := t.waiters.PushBack(w)
	if t.turn == nil {
		t.turn = s.turns.PushBack(t)
	}
	s.grant()
	s.mu.Unlock()

	select {
	case <-w.granted:
		return func() { s.leave(t, w, place) }, nil
	case <-ctx.Done():
		s.leave(t, w, place)
		return nil, context.Cause(ctx)
	}
}

// Used returns how much is lent out.
func (s *Semaphore) Used() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// leave gives back what a waiter has, which is its amount or else its place in the line.
func (s *Semaphore) leave(t *tenant, w *waiter, place *list.Element) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-w.granted:
		t.held, s.used = t.held-w.amount, s.used-w.amount
	default:
		t.waiters.Remove(place)
	}
	s.sendBack(t)
	s.grant()
}

// grant lets nobody pass an amount that does not fit yet, or a large one could wait for ever.
func (s *Semaphore) grant() {
	for t := s.next(); t != nil; t = s.next() {
		w := t.waiters.Front().Value.(*waiter)
		if w.amount > s.size-s.used {
			return
		}
		t.waiters.Remove(t.waiters.Front())
		t.held, s.used = t.held+w.amount, s.used+w.amount
		close(w.granted)
		s.sendBack(t)
	}
}

// next returns the first waiting tenant that has less than its share, or nil.
func (s *Semaphore) next() *tenant {
	for turn := s.turns.Front(); turn != nil; turn = turn.Next() {
		if t := turn.Value.(*tenant); t.held == 0 || t.held < min(s.each, s.size-s.used) {
			return t
		}
	}
	return nil
}

// sendBack puts a tenant last, and forgets one that has nothing and wants nothing.
func (s *Semaphore) sendBack(t *tenant) {
	if t.turn != nil {
		s.turns.Remove(t.turn)
		t.turn = nil
	}
	if t.waiters.Len() > 0 {
		t.turn = s.turns.PushBack(t)
	} else if t.held == 0 {
		delete(s.tenants, t.name)
	}
}
