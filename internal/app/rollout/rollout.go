// Package rollout shows and steers the rollouts of a Composition's revisions in a cluster.
package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// Status is how far a Composition has got.
type Status struct {
	// Version is that of this format.
	Version     int    `json:"version"`
	Composition string `json:"composition"`
	// Phase is that of its least advanced rollout, or Undone. Message says why, where that needs saying.
	Phase     string            `json:"phase"`
	Message   string            `json:"message,omitempty"`
	Rollouts  []cluster.Rollout `json:"rollouts"`
	Revisions []Revision        `json:"revisions"`

	source cluster.Composition
}

// Revision is a CompositionRevision, and its use.
type Revision struct {
	Number    int64                      `json:"number"`
	Name      string                     `json:"name"`
	Withdrawn bool                       `json:"withdrawn,omitempty"`
	XRs       int32                      `json:"xrs"`
	Pinned    int32                      `json:"pinned"`
	Holding   int32                      `json:"holding"`
	Functions []cluster.ResolvedFunction `json:"functions"`
}

// Read returns a Composition's status, with its revisions newest first.
func Read(ctx context.Context, client *kube.Client, name string) (*Status, error) {
	var c cluster.Composition
	if err := client.Get(ctx, kube.Compositions, "", name, &c); kube.IsNotFound(err) {
		return nil, fmt.Errorf("the cluster has no Composition %q in %s", name, crossplane.OwnGroup)
	} else if err != nil {
		return nil, err
	}
	all, err := kube.List[cluster.CompositionRevision](ctx, client, kube.Revisions, "", kube.Selector{})
	if err != nil {
		return nil, fmt.Errorf("cannot list the CompositionRevisions: %w", err)
	}
	return statusOf(c, all), nil
}

func statusOf(c cluster.Composition, all []cluster.CompositionRevision) *Status {
	s := &Status{Version: 1, Composition: c.Name, Rollouts: append([]cluster.Rollout{}, c.Status.Rollouts...), Revisions: []Revision{}, source: c}
	for _, r := range all {
		if r.Spec.CompositionName != c.Name {
			continue
		}
		entry := Revision{Number: r.Spec.Revision, Name: r.Name, Withdrawn: r.Withdrawn(), Functions: r.Spec.Functions}
		if i := slices.IndexFunc(c.Status.InUse, func(use cluster.RevisionUse) bool { return use.Revision == r.Name }); i >= 0 {
			entry.XRs, entry.Pinned, entry.Holding = c.Status.InUse[i].Total, c.Status.InUse[i].Pinned, c.Status.InUse[i].Holding
		}
		s.Revisions = append(s.Revisions, entry)
	}
	slices.SortFunc(s.Revisions, func(a, b Revision) int { return cmp.Compare(b.Number, a.Number) })
	s.Phase, s.Message = cluster.RolloutProgressing, "No controller has seen its last change yet."
	newest := slices.IndexFunc(s.Revisions, func(r Revision) bool { return !r.Withdrawn })
	if done := meta.FindStatusCondition(c.Status.Conditions, cluster.ConditionRolledOut); done != nil && done.ObservedGeneration == c.Generation &&
		(newest < 0 || len(s.Rollouts) == 0 || s.Rollouts[0].Revision == s.Revisions[newest].Name) {
		s.Phase, s.Message = done.Reason, done.Message
	}
	if s.Phase == cluster.RolloutHalted && s.holdsOnlyWhatIsApproved() {
		s.Phase, s.Message = cluster.RolloutProgressing, "Its deletions are approved, and have yet to be made."
	}
	return s
}

// holdsOnlyWhatIsApproved is needed since an approval, being an annotation, does not change the generation.
func (s *Status) holdsOnlyWhatIsApproved() bool {
	approvals := xr.SplitApprovals(s.source.Annotations[cluster.ApprovalAnnotation])
	return !slices.ContainsFunc(s.Rollouts, func(r cluster.Rollout) bool {
		i, err := s.find(r.Revision)
		return r.Phase == cluster.RolloutHalted && (err != nil || s.Revisions[i].Holding == 0 || !slices.Contains(approvals, r.Revision))
	})
}

// find returns the index of the revision with a number or a name.
func (s *Status) find(wanted string) (int, error) {
	i := slices.IndexFunc(s.Revisions, func(r Revision) bool { return r.Name == wanted || strconv.FormatInt(r.Number, 10) == wanted })
	if i < 0 {
		return 0, fmt.Errorf(`the Composition %s has no revision %q; "fnpipe rollout status %[1]s" lists them`, s.Composition, wanted)
	}
	return i, nil
}

func (s *Status) isTarget(name string) bool {
	return slices.ContainsFunc(s.Rollouts, func(r cluster.Rollout) bool { return r.Revision == name })
}

// Rows returns the table of revisions, with its heading.
func (s *Status) Rows() [][]string {
	rows := [][]string{{"REVISION", "NAME", "XRS", "PINNED", "HOLDING", "ROLLOUT", "FUNCTIONS"}}
	for _, r := range s.Revisions {
		var states, functions []string
		for _, rollout := range s.Rollouts {
			if state := fmt.Sprintf("%s %d/%d", rollout.Phase, rollout.Updated, rollout.Total); rollout.Revision == r.Name && rollout.Selector != "" {
				states = append(states, state+" for "+rollout.Selector)
			} else if rollout.Revision == r.Name {
				states = append(states, state)
			}
		}
		if r.Withdrawn {
			states = append(states, "withdrawn")
		}
		for _, fn := range r.Functions {
			if label := strings.TrimSuffix(fn.Name+"@"+fn.Version, "@"); !slices.Contains(functions, label) {
				functions = append(functions, label)
			}
		}
		rows = append(rows, []string{
			fmt.Sprint(r.Number), r.Name, fmt.Sprint(r.XRs), fmt.Sprint(r.Pinned), fmt.Sprint(r.Holding), cmp.Or(strings.Join(states, "; "), "-"), strings.Join(functions, ", "),
		})
	}
	return rows
}
