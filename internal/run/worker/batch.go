package worker

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/fnpipe/fnpipe/internal/run/workerio"
)

// A worker and its parent that take turns for every quick call keep each other's code out of the
// CPU's caches, and both run slower. So a call that gets a core takes along those that
// wait for one. If anything goes wrong, each starts again alone, and none fails for another's fault.
const (
	// batchTime is how long a batch should take, at the pace of its worker's last calls.
	batchTime = 50 * time.Millisecond
	// batchTimeout is when one is given up.
	batchTimeout = 10 * batchTime
)

// queue is where the calls of one spec wait.
type queue struct {
	spec    Spec
	waiting chan passenger
	// singly is set once a batch has failed, since that costs a worker and all the batch's work.
	singly atomic.Bool
}

func (p *Pool) queueOf(spec Spec) *queue {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, q := range p.queues {
		if q.spec.equal(spec) {
			return q
		}
	}
	q := &queue{spec: spec, waiting: make(chan passenger)}
	p.queues = append(p.queues, q)
	return q
}

// board takes up to count of the calls that are waiting.
func (q *queue) board(count int) (passengers []passenger) {
	for range count {
		select {
		case next := <-q.waiting:
			passengers = append(passengers, next)
		default:
			return passengers
		}
	}
	return passengers
}

// passenger is a call that another may take along. Its channel is closed if that fails.
type passenger struct {
	request []byte
	answer  chan []byte
}

func newPassenger(request []byte) passenger { return passenger{request, make(chan []byte, 1)} }

func (p passenger) await(ctx context.Context) (answer []byte, ok bool) {
	select {
	case answer, ok = <-p.answer:
	case <-ctx.Done():
	}
	return answer, ok
}

// callTogether reports false if the request must be sent alone.
func (p *Pool) callTogether(ctx context.Context, spec Spec, request []byte, q *queue) (answer []byte, ok bool) {
	if q.singly.Load() {
		return nil, false
	}
	w := p.take(spec)
	if w == nil {
		return nil, false
	}
	passengers := q.board(min(int(batchTime/max(w.pace, 1)), workerio.MaxBatch) - 1)
	if len(passengers) == 0 {
		p.put(w)
		return nil, false
	}
	requests := [][]byte{request}
	for _, other := range passengers {
		requests = append(requests, other.request)
		defer close(other.answer)
	}
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	answers, err := w.call(ctx, workerio.MaxMessage, requests...)
	p.giveBack(w, err)
	if err != nil {
		q.singly.Store(true)
		return nil, false
	}
	for i, other := range passengers {
		other.answer <- answers[i+1]
	}
	return answers[0], true
}
