package frontend

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/builtin/kclprogram"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/plan"
)

// Lock pins the subject's releases, and reports whether that has changed a file. With update it chooses them afresh.
func Lock(ctx context.Context, out Console, planner *plan.Planner, s Subject, update bool) (changed bool, err error) {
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
		lock, err := lockSteps(ctx, out, planner, steps, file)
		if err != nil {
			return changed, err
		}
		packages, err := s.FetchPackages(ctx, out, planner)
		if err != nil {
			return changed, err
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
			changed = changed || !isStored(file, lock)
			if err := SaveLock(out, file, lock); err != nil {
				return changed, err
			}
		}
	}
	return changed, nil
}

func lockSteps(ctx context.Context, out Console, planner *plan.Planner, steps []plan.Step, file LockFile) (*plan.Lock, error) {
	out.Busy("planning")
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
		out.Printf("%s %s", console.Plain(strings.TrimSuffix(entry.Function+":"+entry.Tag, ":"))+" is", cmp.Or(entry.Version, "pinned by digest"))
	}
	for _, c := range choices {
		if entry := lock.Entry(c.Step); entry != nil && entry.Version != c.Offer.Version {
			out.Warnf("%s would choose %s, but shares its entry with an earlier step and so gets %s; give it a tag of its own",
				c.Step.Position, c.Offer.Version, entry.Version)
		}
	}
	return lock, nil
}

// SaveLock writes a lock, unless it would say the same as before.
func SaveLock(out Console, file LockFile, lock *plan.Lock) error {
	if isStored(file, lock) {
		out.Printf("%s is up to date", file.Name)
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
	out.Printf("wrote %s", file.Name)
	return nil
}

func isStored(file LockFile, lock *plan.Lock) bool {
	text, err := format.Encode(lock)
	old, oldErr := format.Encode(file.Stored)
	return err == nil && oldErr == nil && bytes.Equal(old, text)
}
