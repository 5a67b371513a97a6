package watch

import (
	"context"
	"sync"

	"k8s.io/client-go/dynamic"
)

// Pool holds the informers that are in use, and stops each when its last user
// lets go of it.
type Pool struct {
	ctx context.Context

	mu        sync.Mutex
	informers map[Source]*informer
}

// NewPool returns a pool whose informers end with ctx at the latest.
func NewPool(ctx context.Context) *Pool {
	return &Pool{ctx: ctx, informers: map[Source]*informer{}}
}

// Len returns the number of running informers.
func (p *Pool) Len() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.informers)
}

func (p *Pool) subscribe(source Source, query Query, notify func(Change)) (*subscription, error) {
	s := &subscription{query: query, notify: notify}
	if p.join(source, s, nil) {
		return s, nil
	}
	// This can take a request, so the lock is not held.
	client, err := source.Client()
	if err != nil {
		return nil, err
	}
	p.join(source, s, client)
	return s, nil
}

// join adds a subscription to the source's informer. Given a client, it starts one if need be.
func (p *Pool) join(source Source, s *subscription, client dynamic.ResourceInterface) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.informer = p.informers[source]; s.informer == nil {
		if client == nil {
			return false
		}
		s.informer = startInformer(p.ctx, source, client)
		p.informers[source] = s.informer
	}
	s.informer.add(s)
	return true
}

func (p *Pool) release(subscriptions []*subscription) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range subscriptions {
		if unused := s.informer.remove(s); unused {
			s.informer.stop()
			delete(p.informers, s.informer.source)
		}
	}
}
