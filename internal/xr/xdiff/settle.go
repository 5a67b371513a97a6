package xdiff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
)

// settle repeats passes until nothing changes. As in a cluster, a pass that fails is tried again.
func (j *job) settle(ctx context.Context, id object.Identity) error {
	for number, stalled := 1, 0; ; number, stalled = number+1, stalled+1 {
		known := len(j.cluster.Writes)
		j.last, j.cluster.Moved = pass{}, nil
		failure := j.reconcile(ctx, id, 0)
		progress, err := j.advance(ctx)
		if err != nil || ctx.Err() != nil || j.last.nested >= xr.MaxNested {
			return cmp.Or(err, failure, ctx.Err())
		}
		if len(j.cluster.Moved) == 0 && !progress.Changed && !progress.Delayed {
			if failure == nil && !j.last.ready {
				j.last.warnings = append(j.last.warnings, `it never becomes Ready, so later phases may be missing; "fnpipe compose --settle" says what it waits for`)
			}
			return failure
		}
		if len(j.cluster.Writes) > known || progress.Delayed {
			stalled = 0
		}
		if stalled == xr.MaxStalled || number == xr.MaxPasses {
			var restless []string
			for _, moved := range j.cluster.Moved {
				restless = append(restless, moved.String())
			}
			slices.Sort(restless)
			return fmt.Errorf("it never settles; after %d passes these still change: %s", number, strings.Join(xr.Bounded(slices.Compact(restless)), ", "))
		}
	}
}

// advance lets mocked controllers act. A real resource that is ready and unchanged keeps its real status.
func (j *job) advance(ctx context.Context) (sum mock.Progress, _ error) {
	controllers := mock.Controllers{Cluster: j.cluster.Memory, Mocks: &j.mocks}
	for _, w := range j.cluster.Writes {
		c := j.composed[w.ID.Unversioned()]
		if w.Desired == nil || c == nil || j.met[w.ID.Unversioned()] && j.hasComposition(w.ID) {
			continue
		} else if j.server != nil && c.ready && !w.Changed && c.Age == 0 && !j.mocks.Matches(c.Name, c.ID) {
			continue
		}
		// A mock sees only what has been read, and must not make up what exists.
		secret := object.Child(w.Desired, "spec", "writeConnectionSecretToRef")
		observed := object.Identify(object.Child(w.Desired, "spec", "forProvider", "manifest"))
		observed.Namespace = cmp.Or(observed.Namespace, w.ID.Namespace)
		for _, id := range []object.Identity{
			{APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(w.ID.Namespace, object.Text(secret, "namespace")), Name: object.Text(secret, "name")}, observed,
		} {
			if id.Name == "" {
				continue
			} else if _, err := j.cluster.Get(ctx, id); err != nil {
				return sum, fmt.Errorf("cannot read %s: %w", id, err)
			}
		}
		if members := object.Referent(object.Child(w.Desired, "spec", "observeObjects")); members.Kind != "" {
			members.Namespace = cmp.Or(members.Namespace, w.ID.Namespace)
			if _, err := j.cluster.List(ctx, xr.Query{Identity: members}); err != nil {
				return sum, fmt.Errorf("cannot list the members of %s: %w", w.ID, err)
			}
		}
		progress := controllers.Advance(ctx, c.Subject)
		c.Age++
		sum.Changed, sum.Delayed = sum.Changed || progress.Changed, sum.Delayed || progress.Delayed
	}
	return sum, nil
}
