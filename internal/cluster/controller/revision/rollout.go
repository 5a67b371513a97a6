package revision

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/xr"
)

var defaultStages = []int32{10, 50}

// pace is a Composition's rollout settings, with the defaults filled in.
type pace struct {
	// stages ends with 100.
	stages      []int32
	interval    time.Duration
	maxUnsynced int
}

func paceOf(spec cluster.RolloutSpec, interval time.Duration) pace {
	p := pace{stages: spec.Stages, interval: interval, maxUnsynced: int(spec.MaxUnsynced)}
	if len(p.stages) == 0 {
		p.stages = defaultStages
	}
	if p.stages = append(slices.Clip(p.stages), 100); spec.IntervalSeconds != nil {
		p.interval = time.Duration(*spec.IntervalSeconds) * time.Second
	}
	return p
}

// move gives an XR a revision.
type move struct {
	uid, revision string
	wasSynced     bool
}

// step is a rollout's next state, and what brings it about.
type step struct {
	cluster.Rollout
	moves []move
	// due is the time until a stage has been watched for long enough, or zero.
	due time.Duration
}

// roles sorts the XRs of a rollout by their part in it.
type roles struct {
	// trials have the target, and were Synced before. holding have it, and would lose resources.
	trials, holding []member
	// The others wait for it. troubled were harmed by a revision that it replaces, and unsynced cannot speak against it.
	troubled, healthy, unsynced []member
}

func rolesOf(members []member, r cluster.Rollout) (all roles) {
	// UIDs give an order that is stable, and has no favourite tenant.
	for _, m := range slices.SortedFunc(slices.Values(members), func(a, b member) int { return cmp.Compare(a.uid, b.uid) }) {
		switch {
		case m.idle:
		case m.revision == r.Revision:
			if m.wasSynced {
				all.trials = append(all.trials, m)
			}
			if m.hold != "" {
				all.holding = append(all.holding, m)
			}
		case m.wasSynced && m.revision != r.Stable && (m.failure != "" || m.hold != "" || m.pending):
			all.troubled = append(all.troubled, m)
		case m.synced:
			all.healthy = append(all.healthy, m)
		default:
			all.unsynced = append(all.unsynced, m)
		}
	}
	return all
}

// advance takes a rollout as far as it can go now. It keeps nothing but what it returns, so a restart loses nothing.
func advance(last cluster.Rollout, target string, h History, members []member, p pace, now time.Time) step {
	s := step{Rollout: last}
	if s.Revision != target {
		s.Rollout = cluster.Rollout{Selector: last.Selector, Revision: target, Stable: last.Stable}
	}
	s.Phase, s.Message, s.Total, s.Updated = cluster.RolloutProgressing, "", int32(len(members)), 0
	for _, m := range members {
		if m.revision == target {
			s.Updated++
		}
	}
	all := rolesOf(members, s.Rollout)
	// The way back is not staged.
	if stable := h.find(s.Stable); s.Stable != target && (stable == nil || !stable.Withdrawn) {
		if s.Message = all.objection(p.maxUnsynced); s.Message != "" {
			s.Phase, s.WatchedSince = cluster.RolloutHalted, nil
			return s
		}
		for ; int(s.Stage) < len(p.stages); s.Stage++ {
			if !s.finishStage(all, p, now) {
				return s
			}
		}
	}
	s.Phase, s.Stable, s.Stage, s.WatchedSince = cluster.RolloutComplete, target, 0, nil
	s.move(slices.Concat(all.troubled, all.healthy, all.unsynced), false)
	return s
}

// finishStage reports whether the current stage has its XRs, and they have been watched for long enough.
func (s *step) finishStage(all roles, p pace, now time.Time) bool {
	percent, taken := int(p.stages[s.Stage]), len(all.trials)+len(all.troubled)
	quota := ((taken+len(all.healthy))*percent + 99) / 100
	s.move(slices.Concat(all.troubled, all.healthy[:max(0, quota-taken)]), true)
	if percent == 100 {
		s.move(all.unsynced, false)
	}
	if len(s.moves) > 0 || slices.ContainsFunc(all.trials, func(m member) bool { return m.pending }) {
		s.WatchedSince = nil
		return false
	} else if len(all.trials) == 0 {
		return true
	}
	// A stage that adds no XR keeps the time of the one before, and so is over at once.
	s.WatchedSince = cmp.Or(s.WatchedSince, new(metav1.NewMicroTime(now.Truncate(time.Microsecond))))
	s.due = max(0, s.WatchedSince.Add(p.interval).Sub(now))
	return s.due == 0
}

func (s *step) move(members []member, wasSynced bool) {
	for _, m := range members {
		s.moves = append(s.moves, move{uid: m.uid, revision: s.Revision, wasSynced: wasSynced})
	}
}

// objection says why a rollout must not go on, or is "".
func (all roles) objection(maxUnsynced int) string {
	failing := slices.DeleteFunc(slices.Clone(all.trials), func(m member) bool { return m.failure == "" })
	switch {
	case len(all.holding) > 0:
		return xr.Shorten(fmt.Sprintf("%s would lose resources. %s: %s", english.Count(len(all.holding), "XR"), all.holding[0].name, all.holding[0].hold))
	case len(failing) > maxUnsynced:
		return xr.Shorten(fmt.Sprintf("%s stopped being Synced. %s: %s", english.Count(len(failing), "XR"), failing[0].name, failing[0].failure))
	default:
		return ""
	}
}
