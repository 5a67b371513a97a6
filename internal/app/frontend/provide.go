package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/install"
	"github.com/fnpipe/fnpipe/internal/run/library"
	"github.com/fnpipe/fnpipe/plan"
)

// provider gets what a subject's steps need, so that they can run offline afterwards.
type provider struct {
	console   Console
	installer *install.Installer
	planner   *plan.Planner
	configs   *functionconfig.Snapshot
}

// pinnedFunction is a function, and what a lock demands of it.
type pinnedFunction struct {
	function.Reference
	pins string
}

// Provide fetches the functions of a subject's steps, and returns how many there are. Each is fetched once for the whole batch.
func (b *Batch) Provide(ctx context.Context, out Console, installer *install.Installer, s Subject) (int, error) {
	planner, err := b.Planner(s)
	if err != nil {
		return 0, err
	}
	// A stand-in is for a run to tell of, and what cannot run now is about to be able to.
	planner.Progress, planner.Memo = nil, nil
	configs, err := b.configs()
	if err != nil {
		return 0, err
	}
	p := provider{out, installer, planner, configs}
	var errs []error
	seen := map[pinnedFunction]bool{}
	for _, step := range s.Steps {
		key := pinnedFunction{step.Function, planner.Policy.LockFor(step).Pins(step)}
		isProgram := step.Function.IsProgramSource()
		if !step.Lockable() && !isProgram || seen[key] || ctx.Err() != nil {
			continue
		}
		seen[key] = true
		if isProgram {
			errs = append(errs, p.buildOwn(ctx, b.options.folders(out), step))
			continue
		}
		position := step.Position
		step.Position = "" // since other packages are told of the same failures
		failures, _ := b.provided.Get(key, func() ([]error, error) { return p.provide(ctx, step), nil })
		for _, err := range failures {
			errs = append(errs, fmt.Errorf("%s: %w", position, err))
		}
	}
	_, unfetched := s.FetchPackages(ctx, out, planner)
	errs = append(errs, p.provideModules(ctx, s.Steps), unfetched)
	return len(seen), cmp.Or(context.Cause(ctx), errors.Join(errs...))
}

// provide installs what the lock names. Without that, it builds an ID from the catalog and
// pulls an image, and tries the other way if the first fails. It returns why each way failed.
func (p provider) provide(ctx context.Context, step plan.Step) []error {
	ref, entry := step.Function, p.planner.Policy.LockFor(step).Entry(step)
	if entry != nil {
		req, hasSource, err := install.Locked(ref.ID, *entry)
		if hasSource && err == nil {
			if step.Protocol == function.ProtocolKRM {
				req.Protocol = step.Protocol
			}
			_, err = Install(ctx, p.console, p.installer, req)
		}
		if err != nil {
			return []error{fmt.Errorf("cannot install %s as it is locked: %w", ref, err)}
		}
	}
	ways := []func(context.Context, plan.Step) error{p.pull}
	switch {
	case entry != nil || p.planner.Policy.Locked || p.isAtHand(ctx, step):
	case library.CatalogLacks(ref.ID) != "":
	case ref.IsID() && len(p.configs.Repositories(ref.ID)) == 0:
		ways = slices.Insert(ways, 0, p.build)
	case ref.Digest == "" && slices.Contains(function.CatalogPrefixes(step.Protocol), ref.Prefix()):
		ways = append(ways, p.build)
	}
	var errs []error
	for _, way := range ways {
		err := way(ctx, step)
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errs
}

// buildOwn builds a project's own program once, which fetches its dependencies.
func (p provider) buildOwn(ctx context.Context, folders *folders, step plan.Step) error {
	if _, err := p.planner.Plan(ctx, []plan.Step{step}); err != nil {
		return err
	}
	folder, err := folders.program(executor.Request{Function: step.Function, Protocol: step.Protocol})
	if err == nil {
		_, err = folder.Build(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", step.Position, err)
	}
	p.console.Printf("built %s", console.Plain(step.Function.String()))
	return nil
}

func (p provider) isAtHand(ctx context.Context, step plan.Step) bool {
	offline := *p.planner
	offline.Policy.Offline = true
	_, err := offline.Plan(ctx, []plan.Step{step})
	return err == nil
}

// pull plans a step, and prepares its function if that takes the network.
func (p provider) pull(ctx context.Context, step plan.Step) error {
	choices, err := p.planner.Plan(ctx, []plan.Step{step})
	if err != nil || !choices[0].Offer.NeedsNetwork {
		return err
	}
	choice := choices[0]
	if choice.Offer.Protocol() == function.ProtocolKRM {
		_, err = choice.KRM(ctx)
	} else {
		_, err = choice.Composition(ctx)
	}
	if err != nil {
		return err
	}
	p.console.Printf("pulled %s", choice.Offer.Origin)
	return nil
}

func (p provider) build(ctx context.Context, step plan.Step) error {
	source, err := install.ParseSource(step.Function.ID + "@" + cmp.Or(string(step.Function.Tag), "latest"))
	if err == nil {
		_, err = Install(ctx, p.console, p.installer, install.Request{Source: source})
	}
	if err != nil {
		return fmt.Errorf("cannot build %s from the catalog: %w", step.Function, err)
	}
	return p.pull(ctx, step)
}
