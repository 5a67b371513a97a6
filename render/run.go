package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
)

// Observer follows a run.
type Observer interface {
	// Started is called before each step, with how many are done and how many there are.
	Started(choice plan.Choice, done, total int)
	Finished(Report)
}

// Outcome is the result of a run.
type Outcome struct {
	// Resources is the rendered package. After a failure it is nil, unless the
	// package asks to keep the work of the steps before it.
	Resources []*resource.Resource
	Reports   []Report
	// Err is why the run stopped, or nil.
	Err error
}

// Run runs every pipeline, with a choice for each of [Package.Steps]. It stops at
// the first failure, and writes nothing. The observer may be nil.
func (p *Package) Run(ctx context.Context, choices []plan.Choice, observer Observer) Outcome {
	if steps := len(p.Steps()); len(choices) != steps {
		return Outcome{Err: fmt.Errorf("the plan has %d steps, but the package has %d", len(choices), steps)}
	}
	outcome := Outcome{Reports: make([]Report, 0, len(choices))}
	calls := &caller{dir: p.Tree.Dir}
	for _, n := range p.order {
		if len(n.steps) == 0 {
			continue
		}
		resources := n.gather(nil)
		for _, step := range n.steps {
			done := len(outcome.Reports)
			if observer != nil {
				observer.Started(choices[done], done, len(choices))
			}
			var report Report
			resources, report = p.runStep(ctx, step, choices[done], resources, calls)
			if observer != nil {
				observer.Finished(report)
			}
			outcome.Reports = append(outcome.Reports, report)
			if outcome.Err = report.Failure(); outcome.Err != nil {
				break
			}
		}
		p.distribute(n, resources)
		if outcome.Err != nil {
			break
		}
	}
	if outcome.Err == nil || p.saveOnFailure {
		outcome.Resources = p.root.gather([]*resource.Resource{})
	}
	return outcome
}

func (p *Package) runStep(ctx context.Context, step Step, choice plan.Choice, resources []*resource.Resource, calls *caller) ([]*resource.Resource, Report) {
	var before []*resource.Resource
	if p.saveOnFailure && !step.Validator {
		for _, r := range resources {
			before = append(before, r.Clone())
		}
	}
	resources, report := calls.call(ctx, step, choice, resources)
	if report.Err != nil && before != nil {
		return before, report
	}
	return resources, report
}

// gather takes the package's resources, followed by those of its descendants.
func (n *node) gather(resources []*resource.Resource) []*resource.Resource {
	resources, n.resources = append(resources, n.resources...), nil
	for _, child := range n.children {
		resources = child.gather(resources)
	}
	return resources
}

// distribute hands back a pipeline's output. Only pipelines that have yet to run need their share.
func (p *Package) distribute(n *node, resources []*resource.Resource) {
	if !p.breadthFirst {
		n.resources = slices.Clip(resources)
		return
	}
	for _, r := range resources {
		owner := p.enclosing(r.Package)
		owner.resources = append(owner.resources, r)
	}
}
