package frontend

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/plan"
)

// Compose reads the sources, and renders each XR with a planner that honours the Compositions' lock.
func Compose(ctx context.Context, out Console, sources xrender.Sources, options xrender.Options,
	newPlanner func(Subject) (*plan.Planner, error), emit func(xrender.Report) error,
) (err error) {
	catalog, err := xrender.LoadCatalog(sources)
	if err != nil {
		return err
	}
	world, err := xrender.Load(catalog, sources)
	if err != nil {
		return err
	}
	for _, warning := range world.Warnings {
		out.Warnf("%s", warning)
	}
	dir := LockDir(sources.Compositions)
	s, err := newSubject(readerIn(dir), dir, nil)
	if err != nil {
		return err
	}
	planner, err := newPlanner(s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, planner.Close()) }()
	return world.Render(WithStepLog(ctx, out), planner, options, emit)
}

// CompositionSubject returns the steps of every Composition, since only running
// one shows which XRs it composes. If XRs are given, they must be readable.
func CompositionSubject(sources xrender.Sources) (Subject, error) {
	catalog, err := xrender.LoadCatalog(sources)
	if err == nil && sources.Composites != "" {
		_, err = xrender.Load(catalog, sources)
	}
	if err != nil {
		return Subject{}, err
	}
	steps, err := catalog.Steps()
	if err != nil {
		return Subject{}, err
	}
	dir := LockDir(sources.Compositions)
	return newSubject(readerIn(dir), dir, steps)
}

// LockDir returns compositions if that is a folder, and otherwise the folder that it is in.
func LockDir(compositions string) string {
	if info, err := os.Stat(compositions); err == nil && info.IsDir() {
		return compositions
	}
	return filepath.Dir(compositions)
}
