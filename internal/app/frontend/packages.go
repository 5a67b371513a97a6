package frontend

import (
	"context"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/plan"
)

// FetchPackages gets the packages that have a subject's schemas, and returns them as entries for a lock.
func (s Subject) FetchPackages(ctx context.Context, out Console, planner *plan.Planner) (entries []v1alpha1.LockedFunction, _ error) {
	for _, p := range s.Packages {
		out.Busy("pulling " + console.Plain(p.String()))
		switch _, entry, err := planner.Package(ctx, p.Address); {
		case err == nil:
			entries = append(entries, entry)
		case p.Optional && ctx.Err() == nil:
			out.Warnf("%v", err)
		default:
			return nil, err
		}
	}
	return entries, nil
}
