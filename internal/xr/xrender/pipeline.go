package xrender

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/plan"
)

// Pipeline is a Composition whose functions are ready to be called.
type Pipeline struct {
	steps *compose.Pipeline
	// Notes are the plan's caveats.
	Notes []string
	Reads func() *mock.Reads
}

// Run is [compose.Pipeline.Run] within a timeout, unless that is zero.
func (p *Pipeline) Run(ctx context.Context, request compose.Request, timeout time.Duration) (*compose.Outcome, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s; raise --timeout", timeout))
		defer cancel()
	}
	return p.steps.Run(ctx, request)
}

// Open plans a Composition whose steps may read the folder root, or none if that is empty. A function
// is the catalog's, the project's, one of installed, or else an ID. It leaves the catalog as it is.
func (c *Catalog) Open(ctx context.Context, planner *plan.Planner, d manifest.Document, root string, installed map[string]crossplane.Function) (*Pipeline, error) {
	one := newCatalog(root)
	one.project, one.templateDirs, one.functions = c.project, c.templateDirs, map[string]crossplane.Function{}
	if err := one.addComposition(d); err != nil {
		return nil, err
	}
	composition := one.compositions[0]
	for _, step := range composition.Spec.Pipeline {
		name := step.FunctionRef.Name
		if fn, err := c.lookUp(name); err == nil {
			one.functions[name] = fn
		} else if fn, found := installed[name]; found || c.project == nil || root == "" {
			one.functions[name] = fn
		}
	}
	return one.open(ctx, planner, composition)
}

func (c *Catalog) lazyPipelines(ctx context.Context, planner *plan.Planner) map[*crossplane.Composition]func() (*Pipeline, error) {
	pipelines := map[*crossplane.Composition]func() (*Pipeline, error){}
	for _, composition := range c.compositions {
		pipelines[composition] = sync.OnceValues(func() (*Pipeline, error) { return c.open(ctx, planner, composition) })
	}
	return pipelines
}

func (c *Catalog) open(ctx context.Context, planner *plan.Planner, composition *crossplane.Composition) (*Pipeline, error) {
	steps, err := c.stepsOf(composition)
	if err != nil {
		return nil, err
	}
	choices, err := planner.Plan(ctx, steps)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{Reads: sync.OnceValue(func() *mock.Reads {
		reads := &mock.Reads{}
		for i, step := range composition.Spec.Pipeline {
			reads.AddStep(step, steps[i].Origin)
		}
		return reads
	})}
	for _, choice := range choices {
		for _, note := range choice.Notes {
			p.Notes = append(p.Notes, fmt.Sprintf("step %q: %s", choice.Step.Name, note))
		}
		if choice.Step.Env != "" && !choice.Offer.SetsEnv {
			p.Notes = append(p.Notes, fmt.Sprintf("step %q: the annotation %s has no effect in %s", choice.Step.Name, crossplane.EnvAnnotation, choice.Executor))
		}
	}
	p.steps, err = compose.Open(ctx, composition, choices)
	return p, err
}
