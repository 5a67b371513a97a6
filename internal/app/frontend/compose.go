package frontend

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/xr/xproject"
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
	s, err := withLock(catalog, sources.Compositions, nil)
	if err != nil {
		return err
	}
	planner, err := newPlanner(s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, planner.Close()) }()
	packages, err := xrender.Packages(sources)
	if err == nil {
		err = world.UsePackages(packages, func(address module.Address) (string, error) {
			dir, _, err := planner.Package(ctx, address)
			return dir, err
		})
	}
	if err != nil {
		return err
	}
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
	s, err := withLock(catalog, sources.Compositions, steps)
	if err == nil {
		s.Packages, err = xrender.Packages(sources)
	}
	return s, err
}

// withLock returns steps with the lock of a file or folder of Compositions.
// In a project that is the nearest that there is, or else the one beside its file.
func withLock(catalog *xrender.Catalog, compositions string, steps []plan.Step) (Subject, error) {
	dir := LockDir(compositions)
	if root := catalog.ProjectDir(dir); root != "" {
		around := append([]string{dir}, enclosing(dir)...)
		nearest := slices.IndexFunc(around, func(dir string) bool {
			_, err := os.Lstat(filepath.Join(dir, v1alpha1.LockFileName))
			return err == nil && catalog.ProjectDir(dir) != ""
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
	dir := LockDir(compositions)
	file := xproject.Find(append([]string{".", dir}, enclosing(dir)...)...)
	if working, err := os.Getwd(); err == nil && filepath.IsAbs(file) && !filepath.IsAbs(dir) {
		working, _ = filepath.EvalSymlinks(working)
		if relative, err := filepath.Rel(working, file); err == nil {
			return relative
		}
	}
	return file
}

// LockDir returns compositions if that is a folder, and otherwise the folder that it is in.
func LockDir(compositions string) string {
	if info, err := os.Stat(compositions); err == nil && info.IsDir() {
		return compositions
	}
	return filepath.Dir(compositions)
}
