package revision

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
)

// fleet is XRs that start on the revision "old", and a rollout over them.
type fleet struct {
	*testing.T
	members []member
	history History
	rollout cluster.Rollout
	pace    pace
	now     time.Time
}

func newFleet(t *testing.T, size int) *fleet {
	f := &fleet{T: t, history: History{{Name: "old"}}, pace: paceOf(cluster.RolloutSpec{}, time.Second), now: time.Unix(0, 0)}
	for i := range size {
		f.members = append(f.members, member{name: fmt.Sprint("xr-", i), uid: fmt.Sprintf("%03d", i), revision: "old", synced: true})
	}
	f.expect("Complete", 0)
	return f
}

func (f *fleet) revise(name string) { f.history = slices.Insert(f.history, 0, &Entry{Name: name}) }

// expect advances the rollout once, and makes its moves.
func (f *fleet) expect(phase string, moves int) {
	f.Helper()
	s := advance(f.rollout, f.history.latest(nil).Name, f.history, f.members, f.pace, f.now)
	if f.rollout = s.Rollout; s.Phase != phase || len(s.moves) != moves {
		f.Fatalf("%+v with %d moves, want %s with %d", s.Rollout, len(s.moves), phase, moves)
	}
	for _, m := range s.moves {
		i := slices.IndexFunc(f.members, func(other member) bool { return other.uid == m.uid })
		f.members[i] = member{name: f.members[i].name, uid: m.uid, revision: m.revision, wasSynced: m.wasSynced, pending: true}
	}
}

// run lets the XRs that were moved try their revision.
func (f *fleet) run(failure, hold string) {
	for i, m := range f.members {
		if m.pending {
			m.pending, m.synced, m.failure, m.hold = false, failure == "", failure, hold
			f.members[i] = m
		}
	}
}

// pass sees a stage through, and expects what follows it.
func (f *fleet) pass(phase string, moves int) {
	f.Helper()
	f.now = f.now.Add(time.Hour)
	f.expect("Progressing", 0) // No time counts until all have tried it.
	f.run("", "")
	f.expect("Progressing", 0)
	f.now = f.now.Add(f.pace.interval)
	f.expect(phase, moves)
}

func TestRollouts(t *testing.T) {
	for name, play := range map[string]func(*fleet){
		"stages": func(f *fleet) {
			f.expect("Progressing", 2)
			f.pass("Progressing", 8)
			f.pass("Progressing", 10)
			f.pass("Complete", 0)
			f.members[0].failure = "later"
			f.expect("Complete", 0)
		},
		"a stage that adds nothing takes no time": func(f *fleet) {
			f.members = f.members[:1]
			f.expect("Progressing", 1)
			f.pass("Complete", 0)
		},
		"stages of its own": func(f *fleet) {
			f.pace = paceOf(cluster.RolloutSpec{Stages: []int32{100}, IntervalSeconds: new(int32(0))}, time.Hour)
			f.expect("Progressing", 20)
			f.run("", "")
			f.expect("Complete", 0)
		},
		"a failure halts, and the fix goes to the harmed first": func(f *fleet) {
			f.expect("Progressing", 2)
			f.pass("Progressing", 8)
			f.run("out of cheese", "")
			f.now = f.now.Add(time.Hour)
			if f.expect("Halted", 0); f.rollout.Message != "8 XRs stopped being Synced. xr-2: out of cheese" {
				f.Error(f.rollout.Message)
			}
			f.revise("no fix")
			f.expect("Progressing", 8)
			f.run("still out of cheese", "")
			f.expect("Halted", 0)
			f.revise("fix")
			f.expect("Progressing", 8)
			f.pass("Progressing", 2)
		},
		"a hold halts until it is released": func(f *fleet) {
			f.expect("Progressing", 2)
			f.run("", "no longer desired")
			f.expect("Halted", 0)
			f.members[0].hold, f.members[1].hold = "", ""
			f.expect("Progressing", 0)
			f.now = f.now.Add(time.Second)
			f.expect("Progressing", 8)
		},
		"some failures can be allowed": func(f *fleet) {
			f.pace.maxUnsynced = 2
			f.expect("Progressing", 2)
			f.run("failed", "")
			f.expect("Progressing", 0)
		},
		"an XR that was broken before, is new or is paused neither halts nor counts": func(f *fleet) {
			f.members = append(f.members[:4], member{uid: "new", revision: "new", failure: "a bad spec"})
			f.members[0].synced, f.members[0].failure, f.members[1].idle = false, "a bad spec", true
			f.expect("Progressing", 1)
			f.pass("Progressing", 2)
			f.members[0].pending, f.members[0].failure = false, "a bad spec"
			f.pass("Complete", 0)
			f.members[1].idle = false
			f.expect("Complete", 1)
		},
		"an undo moves all at once": func(f *fleet) {
			f.pace.stages = []int32{100}
			f.expect("Progressing", 20)
			f.pass("Complete", 0)
			f.history[0].Withdrawn = true
			f.expect("Complete", 20)
		},
		"so does a return to the stable revision": func(f *fleet) {
			f.expect("Progressing", 2)
			f.pass("Progressing", 8)
			f.revise("old")
			f.expect("Complete", 10)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 20)
			f.revise("new")
			play(f)
		})
	}
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{apiVersion: a/v1, kind: A, "+text+"}"), o); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestChoose(t *testing.T) {
	history := History{{Name: "undone", Withdrawn: true}, {Name: "new"}, {Name: "old", Labels: labels.Set{"channel": "stable"}}}
	const (
		revised  = `latestRevision: undone, conditions: [{type: Revised, status: "True", observedGeneration: 2}]`
		halted   = revised + `, rollouts: [{revision: new, stable: old, phase: Halted}]`
		outdated = `conditions: [{type: Revised, status: "True", observedGeneration: 1}]`
		stable   = `compositionRevisionSelector: {matchLabels: {channel: stable}}`
	)
	for _, c := range []struct{ status, settings, want string }{
		{revised, ``, "new"},
		{revised, `compositionRevisionRef: {name: old}`, "old, superseded"},
		{revised, `compositionRevisionRef: {name: gone}`, "new"},
		{revised, `compositionRevisionRef: {name: new}, ` + stable, "old"},
		{revised, `compositionRevisionSelector: {matchLabels: {channel: none}}`, "error: no revision of the Composition c has the labels channel=none"},
		{revised, `compositionUpdatePolicy: Manual, ` + stable, "new"},
		{revised, `compositionUpdatePolicy: Manual, compositionRevisionRef: {name: undone}`, "undone"},
		{revised, `compositionUpdatePolicy: Manual, compositionRevisionRef: {name: gone}`, "error: it is pinned to gone"},
		{halted, ``, "old"},
		{halted, `compositionRevisionRef: {name: old}`, "old"},
		{outdated, ``, "pending"},
		{outdated, `compositionRevisionRef: {name: new}`, "new, superseded"},
		{strings.Replace(revised, "undone", "uncached", 1), ``, "pending"},
	} {
		state := StateOf(parse(t, `metadata: {name: c, generation: 2}, status: {`+c.status+`}`))
		choice, err := state.Choose(history, SettingsOf(parse(t, `spec: {crossplane: {`+c.settings+`}}`), &crossplane.Definition{}))
		var got string
		switch {
		case errors.Is(err, ErrPending):
			got = "pending"
		case err != nil:
			got, _, _ = strings.Cut("error: "+err.Error(), ",")
		case choice.Superseded:
			got = choice.Name + ", superseded"
		default:
			got = choice.Name
		}
		if got != c.want {
			t.Errorf("{%s} with {%s} gives %q, want %q", c.settings, c.status, got, c.want)
		}
	}
}

func TestADefinitionGivesDefaults(t *testing.T) {
	d := &crossplane.Definition{}
	d.Spec.DefaultCompositionUpdatePolicy, d.Spec.DefaultCompositionRevisionSelector.MatchLabels = "Manual", map[string]string{"channel": "stable"}
	if s := SettingsOf(parse(t, `spec: {}`), d); !s.Manual {
		t.Errorf("got %+v", s)
	}
	if s := SettingsOf(parse(t, `spec: {crossplane: {compositionUpdatePolicy: Automatic}}`), d); s.Manual || s.Selector.String() != "channel=stable" {
		t.Errorf("got %+v", s)
	}
}

func TestHistoryKeepsWhatIsNeeded(t *testing.T) {
	var h History
	for name := range strings.FieldsSeq("latest recent spare stable selected pinned ancient") {
		h = append(h, &Entry{Name: name})
	}
	surplus := h.surplus(2, cluster.CompositionStatus{
		InUse: []cluster.RevisionUse{{Revision: "pinned"}}, Rollouts: []cluster.Rollout{{Revision: "latest", Stable: "stable"}, {Revision: "selected"}},
	})
	if len(surplus) != 2 || surplus[0].Name != "spare" || surplus[1].Name != "ancient" {
		t.Errorf("the surplus is %v", surplus)
	}
}

func TestARevisionOfALongNameIsValid(t *testing.T) {
	name := strings.Repeat("a", 243) + ".example"
	o := revisionOf(parse(t, `metadata: {name: `+name+`}`), nil, nil)
	if got := o.GetName(); len(got) > 253 || strings.Contains(got, ".-") || len(o.GetLabels()) > 0 {
		t.Errorf("it is named %s, with the labels %v", got, o.GetLabels())
	}
}
