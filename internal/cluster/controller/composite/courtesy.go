package composite

import (
	"context"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/fair"
)

const (
	// courtesyTime covers the passes that a new XR needs to become ready.
	courtesyTime = time.Second
	// courteousWrites is how many writes a namespace may have under way meanwhile, and mostWrites all of them together.
	courteousWrites, mostWrites = 1, 16
)

// courtesy makes a namespace with a backlog write slowly while one without is being served. Having
// a worker is of little use to that one if the API server is busy with the other's requests.
type courtesy struct {
	// backlog is how many due passes make one.
	backlog int
	writes  *fair.Semaphore

	mu    sync.Mutex
	due   map[string]int // by namespace
	until time.Time
}

func newCourtesy(backlog int) *courtesy {
	return &courtesy{backlog: backlog, writes: fair.NewSemaphore(mostWrites, courteousWrites), due: map[string]int{}}
}

// count notes that a pass of a namespace has become due, or is done.
func (c *courtesy) count(namespace string, change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.due[namespace] += change; c.due[namespace] == 0 {
		delete(c.due, namespace)
	}
}

// write waits until a pass of the namespace may write. The caller calls done when it has.
func (c *courtesy) write(ctx context.Context, namespace string) (done func()) {
	c.mu.Lock()
	yields := c.due[namespace] > c.backlog && time.Now().Before(c.until)
	if c.due[namespace] <= c.backlog && len(c.due) > 1 {
		c.until = time.Now().Add(courtesyTime)
	}
	c.mu.Unlock()
	if yields {
		if release, err := c.writes.Acquire(fair.WithTenant(ctx, namespace), 1); err == nil {
			return release
		}
	}
	return func() {} // a context that has ended fails the write itself
}
