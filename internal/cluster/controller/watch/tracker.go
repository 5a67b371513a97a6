package watch

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Tracker remembers what each user, such as a reconcile request, last read.
type Tracker[User comparable] struct {
	pool *Pool
	wake func(User, Change)

	mu    sync.Mutex
	users map[User]holdings
}

// holdings are the subscriptions of a user's last complete pass, and of an
// incomplete one since.
type holdings struct{ complete, partial []*subscription }

// NewTracker returns a tracker that calls wake when something that a user read
// changes, or its source breaks or recovers. wake must not block.
func NewTracker[User comparable](pool *Pool, wake func(User, Change)) *Tracker[User] {
	return &Tracker[User]{pool: pool, wake: wake, users: map[User]holdings{}}
}

// Begin starts a pass. A user has one pass at a time, and must End it.
func (t *Tracker[User]) Begin(user User) *Pass {
	return &Pass{
		pool:   t.pool,
		notify: func(change Change) { t.wake(user, change) },
		end:    func(read []*subscription, complete bool) { t.replace(user, read, complete) },
	}
}

// Forget drops a user's subscriptions. Call it when the user's object is gone.
func (t *Tracker[User]) Forget(user User) { t.replace(user, nil, true) }

// Close forgets every user. No pass may be open.
func (t *Tracker[User]) Close() {
	t.mu.Lock()
	users := t.users
	t.users = map[User]holdings{}
	t.mu.Unlock()
	for _, held := range users {
		t.pool.release(held.complete)
		t.pool.release(held.partial)
	}
}

func (t *Tracker[User]) replace(user User, read []*subscription, complete bool) {
	t.mu.Lock()
	old := t.users[user]
	switch {
	case !complete:
		t.users[user] = holdings{complete: old.complete, partial: read}
	case len(read) == 0:
		delete(t.users, user)
	default:
		t.users[user] = holdings{complete: read}
	}
	t.mu.Unlock()
	t.pool.release(old.partial)
	if complete {
		t.pool.release(old.complete)
	}
}

// Pass is the reads of one reconcile. It is safe for concurrent use.
//
// The objects that it returns are shared with the cache: copy one before
// changing it. They have no managedFields, and may lag behind a recent write.
type Pass struct {
	pool   *Pool
	notify func(Change)
	end    func(read []*subscription, complete bool)

	mu       sync.Mutex
	read     []*subscription
	complete bool
}

// List returns the selected objects, sorted by namespace and name, and
// subscribes the user to them. While the source cannot be listed or watched it
// returns the API server's error, never stale objects, and the user is woken on
// recovery. Only an error from Source.Client leaves the user to try again.
func (p *Pass) List(ctx context.Context, source Source, query Query) ([]*unstructured.Unstructured, error) {
	s, err := p.pool.subscribe(source, query, p.notify)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	p.read = append(p.read, s)
	p.mu.Unlock()
	return s.informer.read(ctx, query)
}

// Get is List for one name. It returns nil if there is no such object.
func (p *Pass) Get(ctx context.Context, source Source, name string) (*unstructured.Unstructured, error) {
	if name == "" {
		return nil, errors.New("get " + source.String() + ": the name is empty")
	}
	found, err := p.List(ctx, source, Query{Name: name})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Complete says that the pass read all that the user needs, so End may drop
// earlier subscriptions. Without it they stay, and a reconcile that fails early
// does not stop informers that the next one would start again.
func (p *Pass) Complete() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.complete = true
}

// End finishes the pass. Call it once, after the last read.
func (p *Pass) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(p.read, p.complete)
}
