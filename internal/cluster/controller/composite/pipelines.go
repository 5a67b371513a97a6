package composite

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/openapi"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/revision"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/plan"
)

// planLifetime is how long a changed schema can go unnoticed.
const planLifetime = 5 * time.Minute

// composition is a revision of a Composition, decoded.
type composition struct {
	revision.Content
	described xr.Revision
	// used is when a pass last asked for it. The mutex of its pipelines guards it.
	used time.Time

	mu   sync.Mutex
	plan *planned
}

// planned is a pipeline that all the XRs of a revision share.
type planned struct {
	planner *plan.Planner
	expires time.Time
	open    func() (*compose.Pipeline, error)
	schemas *schemas
}

// pipelines holds the revisions that one kind uses, so each is decoded and planned once.
type pipelines struct {
	mu    sync.Mutex
	byUID map[types.UID]*composition
}

func (p *pipelines) of(entry *revision.Entry) (*composition, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.byUID[entry.Object.GetUID()]
	if c == nil {
		content, err := entry.Content()
		if err != nil {
			return nil, err
		}
		if p.byUID == nil {
			p.byUID = map[types.UID]*composition{}
		}
		maps.DeleteFunc(p.byUID, func(_ types.UID, old *composition) bool { return time.Since(old.used) > planLifetime })
		c = &composition{Content: content, described: content.Describe(entry.Name)}
		p.byUID[entry.Object.GetUID()] = c
	}
	c.used = time.Now()
	return c, nil
}

// Run runs the pipeline of the Composition that Select returned.
func (p *pass) Run(ctx context.Context, _ *crossplane.Composition, request compose.Request) (*compose.Outcome, error) {
	planned := p.planFor(ctx, p.selected)
	pipeline, err := planned.open()
	if err != nil {
		p.selected.discard(planned)
		return nil, err
	}
	request.Schemas = planned.schemas
	logging := function.WithLog(ctx, func(text string) { log.FromContext(ctx).Info("a step printed", "text", text) })
	var outcome *compose.Outcome
	err = p.queue.unlessDeleted(logging, requestFor(p.stored), func(ctx context.Context) (err error) {
		outcome, err = pipeline.Run(ctx, request)
		return err
	})
	// The runner may no longer have what it offered.
	_, tooMany := errors.AsType[*compose.TooManyError](err)
	if _, fatal := errors.AsType[*compose.FatalError](err); err != nil && !fatal && !tooMany {
		p.selected.discard(planned)
	}
	return outcome, err
}

// planFor returns the revision's plan, or a new one if what that rests on has changed.
func (p *pass) planFor(ctx context.Context, c *composition) *planned {
	planner := p.planner.Load()
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.plan; old == nil || old.planner != planner || time.Now().After(old.expires) {
		c.plan = &planned{
			planner: planner, expires: time.Now().Add(planLifetime), schemas: &schemas{client: openapi.NewClientWithContext(p.discovery)},
			open: sync.OnceValues(func() (*compose.Pipeline, error) {
				choices, err := c.Plan(ctx, planner)
				if err != nil {
					return nil, err
				}
				return compose.Open(ctx, c.Composition, choices)
			}),
		}
	}
	return c.plan
}

// discard makes the next pass plan again.
func (c *composition) discard(failed *planned) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plan == failed {
		c.plan = nil
	}
}
