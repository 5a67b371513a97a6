package cli

import (
	"context"
	"slices"
	"time"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/watch"
)

// watch renders each package now, and again after each change to it, until it is interrupted.
// Each round has a plan of its own, since a lock or a FunctionConfig may be what has changed.
func (a *app) watch(ctx context.Context, f *renderFlags, b batch, args []string) error {
	dirs, err := f.batch.selection.paths(ctx, args)
	if err != nil {
		return err
	}
	watched := map[string]*frontend.Watched{}
	b.work = func(ctx context.Context, p *packageRun) error { return p.render(ctx, f, watched[p.dir]) }
	for {
		start := time.Now()
		// Packages come and go, and an editor that saves the only Kptfile may leave none for a moment.
		if now, err := f.batch.selection.paths(ctx, args); err == nil {
			dirs = now
		}
		due := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
			if watched[dir] == nil {
				watched[dir] = f.planner.Watch(dir)
			}
			return !watched[dir].Due()
		})
		pause := watch.Pause(time.Since(start), slices.ContainsFunc(dirs, func(dir string) bool { return watched[dir].Changing() }))
		if len(due) > 0 {
			_, err := a.runPackages(ctx, b, due, f.batch.many(args))
			a.console.Idle()
			if ctx.Err() != nil {
				return nil
			} else if err != nil {
				a.console.Errorf("%v", err)
			}
			a.console.Printf("waiting for a change")
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
	}
}
