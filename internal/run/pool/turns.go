package pool

import "slices"

// serve gives places to waiters for as long as there are any.
func (p *Pool[T]) serve() {
	for len(p.waiters) > 0 {
		next := 0
		for i, w := range p.waiters {
			if p.holding[w.tenant] < p.holding[p.waiters[next].tenant] {
				next = i
			}
		}
		w := p.waiters[next]
		m := p.leastLoaded(p.loadFor(w.tenant))
		if m == nil {
			return
		}
		m.load++
		p.held++
		p.holding[w.tenant]++
		w.turn <- grant[T]{member: m}
		p.waiters = slices.Delete(p.waiters, next, next+1)
	}
}

// loadFor lets a tenant that has no place join a full instance, whose calls may all hang.
// An instance for one caller is never shared.
func (p *Pool[T]) loadFor(tenant string) int {
	if p.holding[tenant] == 0 && p.settings.PerInstance > 1 {
		return 2 * p.settings.PerInstance
	}
	return p.settings.PerInstance
}

// leastLoaded prefers the oldest among equals, which lets the others expire.
func (p *Pool[T]) leastLoaded(below int) (best *member[T]) {
	for _, m := range p.members {
		if m.load < below && (best == nil || m.load < best.load) {
			best = m
		}
	}
	return best
}

// shed turns away, from a queue that is too long, the last caller of the tenant that has the most in it.
func (p *Pool[T]) shed() {
	if len(p.waiters) <= p.settings.Queue {
		return
	}
	waiting, last := map[string]int{}, 0
	for i, w := range p.waiters {
		if waiting[w.tenant]++; waiting[w.tenant] >= waiting[p.waiters[last].tenant] {
			last = i
		}
	}
	p.waiters[last].turn <- grant[T]{err: ErrFull}
	p.waiters = slices.Delete(p.waiters, last, last+1)
}
