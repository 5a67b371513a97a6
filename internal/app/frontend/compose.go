package frontend

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/xr/xdiff"
	"github.com/fnpipe/fnpipe/internal/xr/xproject"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/plan"
)

// NewPlanner returns a planner that honours the subject's lock. The caller closes it.
type NewPlanner func(Subject) (*plan.Planner, error)

// forCompositions returns the planner for a file or folder of Compositions.
func (newPlanner NewPlanner) forCompositions(catalog *xrender.Catalog, compositions string) (*plan.Planner, error) {
	s, err := withLock(catalog, compositions, nil)
	if err != nil {
		return nil, err
	}
	return newPlanner(s)
}

// Compose reads the sources, and renders each XR with a planner that honours the Compositions' lock.
func Compose(ctx context.Context, out Console, sources xrender.Sources, options xrender.Options, newPlanner NewPlanner, emit func(xrender.Report) error) (err error) {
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
	planner, err := newPlanner.forCompositions(catalog, sources.Compositions)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, planner.Close()) }()
	if err := world.UsePackages(ctx, sources, planner); err != nil {
		return err
	}
	return world.Render(WithStepLog(ctx, out), planner, options, emit)
}

// Diff plans a change, with planners that honour the Compositions' lock.
func Diff(ctx context.Context, out Console, request xdiff.Request, newPlanner NewPlanner) (*xdiff.Plan, error) {
	request.NewPlanner = newPlanner.forCompositions
	return xdiff.Run(WithStepLog(ctx, out), request)
}

// OpenRig prepares Compositions for many tests, with the lock that holds at lockedAt. Unless it fails, the caller closes the rig.
func OpenRig(ctx context.Context, sources xrender.Sources, lockedAt string, newPlanner NewPlanner) (*xrender.Rig, error) {
	catalog, err := xrender.LoadCatalog(sources)
	if err != nil {
		return nil, err
	}
	planner, err := newPlanner.forCompositions(catalog, lockedAt)
	if err != nil {
		return nil, err
	}
	rig, err := xrender.NewRig(ctx, catalog, sources, planner)
	if err != nil {
		return nil, errors.Join(err, planner.Close())
	}
	return rig, nil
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
	s, err := withLock(catalog, sources.Compositions, steps)
	if err == nil {
		s.Packages, err = xrender.Packages(sources)
	}
	return s, err
}

// withLock returns steps with the lock of a file or folder of Compositions.
// In a project that is the nearest that there is, or else the one beside its file.
func withLock(catalog *xrender.Catalog, compositions string, steps []plan.Step) (Subject, error) {
	dir := paths.Folder(compositions)
	if root := catalog.ProjectDir(dir); root != "" {
		around := append([]string{dir}, enclosing(dir)...)
		nearest := slices.IndexFunc(around, func(dir string) bool {
			return paths.Lexists(filepath.Join(dir, v1alpha1.LockFileName)) && catalog.ProjectDir(dir) != ""
		})
		if dir = root; nearest >= 0 {
			dir = around[nearest]
		}
	}
	return newSubject(readerIn(dir), dir, steps)
}

// FindProject returns the file of the project in the working folder, as Crossplane's CLI
// does, or else that of the nearest one around the Compositions, or "".
func FindProject(compositions string) string {
	dir := paths.Folder(compositions)
	file := xproject.Find(append([]string{".", dir}, enclosing(dir)...)...)
	if working, err := os.Getwd(); err == nil && filepath.IsAbs(file) && !filepath.IsAbs(dir) {
		working, _ = filepath.EvalSymlinks(working)
		if relative, err := filepath.Rel(working, file); err == nil {
			return relative
		}
	}
	return file
}
