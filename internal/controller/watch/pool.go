package watch

import (
	"context"
	"sync"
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
	client, err := source.Client()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	shared := p.informers[source]
	if shared == nil {
		shared = startInformer(p.ctx, source, client)
		p.informers[source] = shared
	}
	s := &subscription{informer: shared, query: query, notify: notify}
	shared.add(s)
	return s, nil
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
