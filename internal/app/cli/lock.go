package cli

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/builtin/kclprogram"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/plan"
)

func (a *app) lockCommand() *cobra.Command {
	var (
		f      subjectFlags
		update bool
	)
	cmd := &cobra.Command{
		Use:   "lock " + subjectUsage,
		Short: "Pin each step's release and digests in fnpipe.lock",
		Long: `Pin each step's exact release and digests in fnpipe.lock, which later runs honour.

Steps that are pinned already stay as they are, unless --update is given.`,
		Example: `  fnpipe lock deploy/shop
  fnpipe lock deploy/...
  fnpipe lock --update --prefer newest`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.eachSubject(cmd.Context(), &f, batch{command: "lock"}, args, func(p *packageRun, s frontend.Subject) error {
				return p.lock(cmd.Context(), s, update)
			})
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&update, "update", false, "choose every release afresh")
	exclusiveFlags(cmd, "update", "locked")
	return cmd
}

func (p *packageRun) lock(ctx context.Context, s frontend.Subject, update bool) error {
	planner, err := p.shared.Planner(s)
	if err != nil {
		return err
	}
	planner.Exact = true
	locks := map[string]*plan.Lock{} // none is written until all are known
	for _, file := range s.LockFiles {
		// A project's own KCL has no entry, but its dependencies do.
		steps := slices.DeleteFunc(slices.Clone(s.Steps), func(step plan.Step) bool {
			return !step.Lockable() && !step.Function.IsScript() || !s.IsNearest(file, step)
		})
		for i := range steps {
			steps[i].Lock = nil
		}
		planner.Policy.Lock = file.InForce
		if update {
			planner.Policy.Lock = nil
		}
		if len(steps) == 0 && file.Stored == nil && len(s.LockFiles) > 1 {
			continue // every step has a nearer lock
		}
		lock, err := p.lockSteps(ctx, planner, steps, file)
		if err != nil {
			return err
		}
		packages, err := s.FetchPackages(ctx, p.console, planner)
		if err != nil {
			return err
		}
		lock.AddMissing(packages...)
		if file.Stored != nil && !s.OwnsLock {
			lock.Add(file.Stored.Unused(s.Steps)...)
		}
		// Without KCL's engine, it cannot be told which modules are still needed.
		if !s.OwnsLock || kclprogram.Missing() != nil {
			lock.AddMissing(file.Stored.Modules()...)
		}
		locks[file.Name] = lock
	}
	for _, file := range s.LockFiles {
		if lock := locks[file.Name]; lock != nil {
			if !isStored(file, lock) {
				p.verdict = changed
			}
			if err := p.saveLock(file, lock); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *app) lockSteps(ctx context.Context, planner *plan.Planner, steps []plan.Step, file frontend.LockFile) (*plan.Lock, error) {
	a.console.Busy("planning")
	choices, err := planner.Plan(ctx, steps)
	if err != nil {
		return nil, err
	}
	lock, err := plan.NewLock(choices, file.InForce)
	if err != nil {
		return nil, err
	}
	for _, choice := range choices {
		modules, err := choice.Modules(ctx)
		if err != nil {
			return nil, err
		}
		lock.AddMissing(modules...)
	}
	for _, entry := range lock.Functions {
		a.console.Printf("%s %s", console.Plain(strings.TrimSuffix(entry.Function+":"+entry.Tag, ":"))+" is", cmp.Or(entry.Version, "pinned by digest"))
	}
	for _, c := range choices {
		if entry := lock.Entry(c.Step); entry != nil && entry.Version != c.Offer.Version {
			a.console.Warnf("%s would choose %s, but shares its entry with an earlier step and so gets %s; give it a tag of its own",
				c.Step.Position, c.Offer.Version, entry.Version)
		}
	}
	return lock, nil
}

// saveLock writes a lock, unless it would say the same as before.
func (a *app) saveLock(file frontend.LockFile, lock *plan.Lock) error {
	if isStored(file, lock) {
		a.console.Printf("%s is up to date", file.Name)
		return nil
	}
	text, err := format.Encode(lock)
	if err != nil {
		return err
	}
	const header = "# Written by \"fnpipe lock\". Commit it; \"fnpipe lock --update\" moves it on.\n"
	if err := filetx.WriteFile(file.Path, append([]byte(header), text...)); err != nil {
		return err
	}
	a.console.Printf("wrote %s", file.Name)
	return nil
}

func isStored(file frontend.LockFile, lock *plan.Lock) bool {
	text, err := format.Encode(lock)
	old, oldErr := format.Encode(file.Stored)
	return err == nil && oldErr == nil && bytes.Equal(old, text)
}
