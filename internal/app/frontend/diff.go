package frontend

import (
	"context"

	"github.com/fnpipe/fnpipe/internal/xr/xdiff"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/plan"
)

// Diff plans a change, with planners that honour the Compositions' lock.
func Diff(ctx context.Context, out Console, request xdiff.Request, newPlanner func(Subject) (*plan.Planner, error)) (*xdiff.Plan, error) {
	request.NewPlanner = func(catalog *xrender.Catalog, compositions string) (*plan.Planner, error) {
		s, err := withLock(catalog, compositions, nil)
		if err != nil {
			return nil, err
		}
		return newPlanner(s)
	}
	return xdiff.Run(WithStepLog(ctx, out), request)
}
