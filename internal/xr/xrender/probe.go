package xrender

import (
	"context"
	"fmt"
	"maps"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
)

func (j *job) isProbe() bool { return j.settling != nil && j.settling.probing }

// probe finds the resources that would be deleted if another stopped being ready for a while.
func (j *job) probe(ctx context.Context, c *composite) {
	s, told := j.settling, map[object.Identity]bool{}
	for _, r := range j.held {
		told[r.ID] = true
	}
	for _, id := range s.order {
		cause := s.resources[id]
		if _, reconciled := s.statuses[id]; reconciled || cause.applied == nil || ctx.Err() != nil {
			continue
		}
		trial := &job{renderer: j.renderer, cluster: j.cluster.Fork()}
		if !(mock.Controllers{Cluster: trial.cluster}).Falter(ctx, cause.ID) {
			continue
		}
		trial.settling = &settling{number: s.number, resources: maps.Clone(s.resources), statuses: maps.Clone(s.statuses), probing: true}
		for range xr.MaxStalled {
			_, _, _ = trial.nextPass(ctx, c, nil) // A pipeline that fails deletes nothing.
			for _, r := range trial.resources {
				if r.Desired == nil && !told[r.ID] {
					told[r.ID], j.Deleted = true, append(j.Deleted, fmt.Sprintf("%s: it is not desired when %s stops being ready", r.ID, cause.label))
				}
			}
			for _, r := range trial.held {
				if !told[r.ID] {
					told[r.ID], j.Held = true, append(j.Held, fmt.Sprintf("%s: it is not desired when %s stops being ready; its deletion waits for %s", r.ID, cause.label, r.Awaits()))
				}
			}
			if trial.settling.pass.isQuiet() {
				break
			}
		}
	}
}
