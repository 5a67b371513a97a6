package plan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/progress"
)

// Planner collects executors' offers and hands them to [Choose].
type Planner struct {
	// Executors are in order of speed, fastest first.
	Executors []executor.Executor
	Policy    Policy
	// Thorough asks every executor, even after a faster one has settled the choice.
	Thorough bool
	// Exact makes the offers carry digests, as a lock needs.
	Exact bool
	// Packages, which may be nil, serves [Planner.Package].
	Packages module.Store
	// Progress, which may be nil, is warned of each stand-in and caveat.
	Progress progress.Reporter
	// Memo, which may be nil, keeps choices from one call of [Planner.Plan] to the next.
	Memo *Memo

	borrowed bool
}

// Plan returns a choice for each step. If some step cannot run, it also returns
// an error that has an [*UnplannedError] for each such step.
func (p *Planner) Plan(ctx context.Context, steps []Step) ([]Choice, error) {
	memo, told := cmp.Or(p.Memo, &Memo{}), map[question]bool{}
	choices := make([]Choice, len(steps))
	var errs []error
	for i, step := range steps {
		q := p.question(step)
		choices[i] = memo.answer(q, func() Choice {
			choice := p.choose(ctx, step)
			if choice.Offer != nil && choice.Offer.StandIn != "" {
				progress.OrSilent(p.Progress).Warnf("the %s %s %s stands in for %s, whose results may differ", choice.Executor, step.Label(), choice.Version(), step.Function)
			}
			if choice.Offer != nil && choice.Offer.Caveat != nil && p.Progress != nil {
				if caveat := choice.Offer.Caveat(); caveat != "" {
					p.Progress.Warnf("%s", caveat)
				}
			}
			return choice
		})
		choices[i].Step = step
		if err := choices[i].Err(); err != nil && !told[q] {
			told[q], errs = true, append(errs, err)
		}
	}
	if err := context.Cause(ctx); err != nil {
		return choices, err
	}
	return choices, errors.Join(errs...)
}

// choose takes a last resort only if nothing else serves.
func (p *Planner) choose(ctx context.Context, step Step) Choice {
	req := executor.Request{
		Function: step.Function, Protocol: step.Protocol, Limits: step.Limits,
		Env: strings.FieldsFunc(step.Env, func(r rune) bool { return r == ',' }),
		Pin: p.Policy.LockFor(step).pin(step), ModulePin: p.Policy.modulePin(step), Exact: p.Exact,
	}
	choice := p.search(ctx, step, req)
	if choice.Offer != nil || !slices.ContainsFunc(choice.Candidates, func(c Candidate) bool { return errors.Is(c.Refusal, executor.ErrLastResort) }) {
		return choice
	}
	req.LastResort = true
	return p.search(ctx, step, req)
}

// search turns to the network only if that could change the choice.
func (p *Planner) search(ctx context.Context, step Step, req executor.Request) Choice {
	fastest := p.Policy.preference(step) == Fastest
	if fastest || p.Policy.Offline {
		choice := Choose(step, p.gather(ctx, step, req, fastest), p.Policy)
		if choice.Offer != nil && (!p.Exact || !choice.Offer.NeedsNetwork) || p.Policy.Offline {
			return choice
		}
	}
	req.Network = true
	return Choose(step, p.gather(ctx, step, req, fastest), p.Policy)
}

func (p *Planner) gather(ctx context.Context, step Step, req executor.Request, stopEarly bool) (candidates []Candidate) {
	for _, e := range p.Executors {
		if len(p.Policy.Executors) > 0 && !slices.Contains(p.Policy.Executors, e.Name()) {
			candidates = append(candidates, refused(e, errLeftOut))
			continue
		}
		offers, err := e.Offers(ctx, req)
		if err == nil && len(offers) == 0 {
			err = executor.Unconcerned("it does not have this function")
		}
		if err != nil {
			candidates = append(candidates, refused(e, err))
			continue
		}
		for i := range offers {
			candidates = append(candidates, Candidate{Executor: e.Name(), Offer: &offers[i]})
		}
		suits := func(offer executor.Offer) bool { return objection(step, offer, req.Pin, p.Policy) == "" }
		if stopEarly && !p.Thorough && slices.ContainsFunc(offers, suits) {
			break
		}
	}
	return candidates
}

var errLeftOut = errors.New("left out by --executor")

func refused(e executor.Executor, err error) Candidate {
	return Candidate{Executor: e.Name(), Refusal: err, Lost: err.Error()}
}

// Close stops whatever the executors have started.
func (p *Planner) Close() error {
	if p.borrowed {
		return nil
	}
	var errs []error
	for _, e := range p.Executors {
		if closer, ok := e.(io.Closer); ok {
			errs = append(errs, closer.Close())
		}
	}
	return errors.Join(errs...)
}
