package xrender

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// warnOfPassing tells of the refusals that a later pass got over.
func (j *job) warnOfPassing(c *composite, refusals []Refusal) {
	told := map[Refusal]bool{}
	for _, refusal := range j.Refusals {
		told[refusal] = true
	}
	for _, refusal := range refusals {
		if !told[refusal] {
			told[refusal] = true
			j.warnf(c, "until a later pass, a cluster would refuse this: %s", refusal)
		}
	}
}

// showEndState gives each resource its status, and compares it with what was observed at the start.
func (j *job) showEndState(ctx context.Context) {
	j.resources = slices.DeleteFunc(j.resources, func(r *xr.Resource) bool { return r.Desired == nil })
	kept := map[object.Identity]bool{}
	for _, r := range j.resources {
		kept[r.ID.Unversioned()], r.Live = true, j.observed.find(r.ID)
		live, _ := j.cluster.Get(ctx, r.ID)
		status := object.Child(live, "status")
		if object.Text(status, "atProvider", "manifest", "kind") == "Secret" {
			status = object.Set(status, nil, "atProvider", "manifest", "data") // It may be one of those that were given.
		}
		if _, reconciled := j.settling.statuses[r.ID.Unversioned()]; !reconciled && status != nil {
			r.Desired = object.With(r.Desired, "status", structpb.NewStructValue(status))
		}
	}
	for _, id := range j.dropped {
		if observed := j.observed.find(id); observed != nil && !kept[id.Unversioned()] {
			kept[id.Unversioned()], j.resources = true, append(j.resources, &xr.Resource{ID: id, Live: observed})
		}
	}
}

func distinct(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
