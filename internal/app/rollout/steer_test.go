package rollout

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
)

func halted() *Status {
	return &Status{
		Composition: "app",
		Rollouts:    []cluster.Rollout{{Revision: "app-d", Stable: "app-b"}},
		Revisions:   []Revision{{Number: 4, Name: "app-d", Holding: 1}, {Number: 3, Name: "app-c", Holding: 2}, {Number: 2, Name: "app-b"}, {Number: 1, Name: "app-a"}},
	}
}

func TestApprovalCoversOnlyWhatIsRolledOut(t *testing.T) {
	s := halted()
	s.source.Annotations = map[string]string{cluster.ApprovalAnnotation: "0123abcd, app-a"}
	for revision, want := range map[string]string{"": "0123abcd,app-d", "3": "0123abcd,app-c", "app-b": "0123abcd,app-b"} {
		if _, got, err := s.approval(revision); got != want || err != nil {
			t.Errorf("%q gives %q and %v, want %q", revision, got, err, want)
		}
	}
	s.Revisions[0].Holding = 0
	for revision, want := range map[string]string{"": "holds a deletion", "7": `has no revision "7"`} {
		if _, _, err := s.approval(revision); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", revision, err)
		}
	}
}

func TestTheWayBack(t *testing.T) {
	s := halted()
	for _, want := range []string{"app-b", "app-a"} {
		to, err := s.wayBack("")
		if err != nil || s.Revisions[to].Name != want {
			t.Fatalf("it leads to index %d, with %v; want %s", to, err, want)
		}
		for i := range to {
			s.Revisions[i].Withdrawn = true
		}
		s.Rollouts[0] = cluster.Rollout{Revision: want, Stable: want}
	}
	if _, err := s.wayBack(""); err == nil {
		t.Error("it leads past the first revision")
	}
}

func TestAnApprovedRolloutIsNotCalledHalted(t *testing.T) {
	var c cluster.Composition
	c.Name = "app"
	c.Status.Conditions = []metav1.Condition{{Type: cluster.ConditionRolledOut, Reason: cluster.RolloutHalted}}
	c.Status.Rollouts = []cluster.Rollout{{Revision: "app-2", Phase: cluster.RolloutHalted}}
	c.Status.InUse = []cluster.RevisionUse{{Revision: "app-2", Holding: 1}}
	var revision cluster.CompositionRevision
	revision.Name, revision.Spec.CompositionName = "app-2", "app"
	for approval, want := range map[string]string{"": cluster.RolloutHalted, "app-1": cluster.RolloutHalted, "app-2": cluster.RolloutProgressing} {
		c.Annotations = map[string]string{cluster.ApprovalAnnotation: approval}
		if got := statusOf(c, []cluster.CompositionRevision{revision}).Phase; got != want {
			t.Errorf("with the approval %q it is %s, want %s", approval, got, want)
		}
	}
}
