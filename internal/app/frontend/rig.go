package frontend

import (
	"context"
	"errors"

	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/plan"
)

// OpenRig prepares Compositions for many tests, with the lock that holds at lockedAt.
// Unless it fails, the caller closes the planner.
func OpenRig(ctx context.Context, sources xrender.Sources, lockedAt string, newPlanner func(Subject) (*plan.Planner, error)) (*xrender.Rig, *plan.Planner, error) {
	catalog, err := xrender.LoadCatalog(sources)
	if err != nil {
		return nil, nil, err
	}
	s, err := withLock(catalog, lockedAt, nil)
	if err != nil {
		return nil, nil, err
	}
	planner, err := newPlanner(s)
	if err != nil {
		return nil, nil, err
	}
	rig, err := xrender.NewRig(ctx, catalog, sources, planner)
	if err != nil {
		return nil, nil, errors.Join(err, planner.Close())
	}
	return rig, planner, nil
}
