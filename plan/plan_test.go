package plan

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/progress"
)

// shelf is an executor with fixed offers, and more of them given the network.
type shelf struct {
	name          string
	local, remote []executor.Offer
	wentOnline    bool
}

func (s *shelf) Name() string { return s.name }

func (s *shelf) Offers(_ context.Context, req executor.Request) ([]executor.Offer, error) {
	if !req.Network {
		return s.local, nil
	}
	s.wentOnline = true
	return append(s.remote, s.local...), nil
}

func offer(version string, change ...func(*executor.Offer)) executor.Offer {
	o := executor.Offer{Release: executor.Release{Version: version}, KRM: func(context.Context) (function.KRM, error) { return nil, nil }}
	for _, f := range change {
		f(&o)
	}
	return o
}

func image(digest string) func(*executor.Offer) {
	return func(o *executor.Offer) {
		o.Digests, o.NeedsNetwork = map[string]string{executor.ImageDigest: digest}, true
	}
}

func executors() (fast, slow *shelf) {
	small := func(o *executor.Offer) { o.Capacity.Memory = 1 << 30 }
	latest := func(o *executor.Offer) { o.Aliases = []string{"latest"} }
	return &shelf{name: "fast", local: []executor.Offer{offer("v0.1.0", small), offer("v0.1.1", small, latest)}},
		&shelf{name: "slow", remote: []executor.Offer{offer("v0.1.1", image("one")), offer("v0.1.2", image("two")), offer("latest", image("tip"))}}
}

func step(tag string) Step {
	return Step{Function: function.Reference{ID: "fn", Tag: function.Tag(tag)}, Protocol: function.ProtocolKRM}
}

func pinned(version string, digests map[string]string) *Lock {
	return &Lock{Functions: []v1alpha1.LockedFunction{{Function: "fn", Tag: "~0.1", Version: version, Digests: digests}}}
}

func TestPlan(t *testing.T) {
	hungry, eager := step("~0.1"), step("~0.1")
	hungry.Limits.Memory, eager.Prefer = 2<<30, Newest
	for name, tc := range map[string]struct {
		step   Step
		policy Policy
		want   string // the choice, or part of the error
		online bool
	}{
		"fastest needs no network":      {step("~0.1"), Policy{}, "fast v0.1.1", false},
		"newest":                        {step("~0.1"), Policy{Prefer: Newest}, "slow v0.1.2", true},
		"a tie goes to the faster":      {step("v0.1.1"), Policy{Prefer: Newest}, "fast v0.1.1", true},
		"the step beats the default":    {eager, Policy{DefaultPrefer: Fastest}, "slow v0.1.2", true},
		"the flag beats the step":       {eager, Policy{Prefer: Fastest}, "fast v0.1.1", false},
		"floating":                      {step("v0.1"), Policy{}, "fast v0.1.1", false},
		"latest, fastest":               {step("latest"), Policy{}, "fast v0.1.1", false},
		"latest, newest":                {step("latest"), Policy{Prefer: Newest}, "slow latest", true},
		"only the slow one has it":      {step("v0.1.2"), Policy{}, "slow v0.1.2", true},
		"offline":                       {step("v0.1.2"), Policy{Offline: true}, `cannot run fn@v0.1.2: no match for tag "v0.1.2" (has v0.1.0, v0.1.1)`, false},
		"offline, newest":               {eager, Policy{Offline: true}, "fast v0.1.1", false},
		"restricted":                    {step("~0.1"), Policy{Executors: []string{"slow"}}, "slow v0.1.2", true},
		"too little memory":             {hungry, Policy{}, "slow v0.1.2", true},
		"the lock beats newest":         {eager, Policy{Lock: pinned("v0.1.0", nil)}, "fast v0.1.0", true},
		"the lock's digest":             {step("~0.1"), Policy{Lock: pinned("v0.1.2", map[string]string{"image": "two"})}, "slow v0.1.2", true},
		"a moved tag":                   {step("~0.1"), Policy{Lock: pinned("v0.1.2", map[string]string{"image": "old"})}, "digest is two, but the lock has old", true},
		"a build that the lock lacks":   {step("~0.1"), Policy{Lock: pinned("v0.1.2", map[string]string{"module": "h1"})}, "no digest for this build", true},
		"a pin outside the tag":         {step("~0.1"), Policy{Lock: pinned("v0.2.0", nil), Offline: true}, "its tag does not admit", false},
		"locked, with no entry to hand": {step("v0.1"), Policy{Lock: pinned("v0.1.0", nil), Locked: true, Offline: true}, "no entry", false},
	} {
		t.Run(name, func(t *testing.T) {
			fast, slow := executors()
			planner := Planner{Executors: []executor.Executor{fast, slow}, Policy: tc.policy}
			choices, err := planner.Plan(t.Context(), []Step{tc.step})
			got := choices[0].Executor + " " + choices[0].Version()
			if err == nil && got != tc.want || err != nil && !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %q, %v; want %q", got, err, tc.want)
			}
			if slow.wentOnline != tc.online {
				t.Errorf("used the network: %v", slow.wentOnline)
			}
			for _, c := range choices[0].Candidates {
				if (c.Lost == "") != (c.Offer != nil && c.Offer == choices[0].Offer) {
					t.Errorf("%s has the verdict %q", c.Executor, c.Lost)
				}
			}
		})
	}
}

func TestNewLockKeepsOtherPlatformsDigests(t *testing.T) {
	built := offer("v0.1.1", func(o *executor.Offer) { o.Digests = map[string]string{"linux/amd64": "a"} })
	choices := []Choice{{Step: step("~0.1"), Offer: &built}}
	for previous, want := range map[string]string{"v0.1.1": "map[darwin/arm64:b linux/amd64:a]", "v0.1.0": "map[linux/amd64:a]"} {
		lock, err := NewLock(choices, pinned(previous, map[string]string{"darwin/arm64": "b"}))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(lock.Functions[0].Digests); got != want {
			t.Errorf("after %s: got %s, want %s", previous, got, want)
		}
	}
}

func TestCallsAreGuarded(t *testing.T) {
	for want, fn := range map[string]function.KRMFunc{
		"crashed: oops": func(context.Context, *function.ResourceList) error { panic("oops") },
		"crashed: in a loop": func(context.Context, *function.ResourceList) error {
			return parallel.Each(1000, func(int) error { panic("in a loop") })
		},
		"timed out after": func(ctx context.Context, _ *function.ResourceList) error { <-ctx.Done(); return errors.New("killed") },
	} {
		choice := Choice{Offer: &executor.Offer{KRM: func(context.Context) (function.KRM, error) { return fn, nil }}}
		if strings.HasPrefix(want, "timed") {
			choice.Step.Limits.Timeout = time.Millisecond
		}
		guarded, err := choice.KRM(t.Context())
		if err == nil {
			err = guarded.Process(t.Context(), &function.ResourceList{})
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStandIns(t *testing.T) {
	nearest := offer("v0.1.1", func(o *executor.Offer) { o.StandIn = "another tag" })
	plan := func(policy Policy) (Choice, string, error) {
		var said strings.Builder
		_, slow := executors()
		planner := Planner{Executors: []executor.Executor{&shelf{name: "fast", local: []executor.Offer{nearest}}, slow}, Policy: policy, Progress: progress.Lines{Writer: &said}}
		choices, err := planner.Plan(t.Context(), []Step{step("v0.1.2")})
		return choices[0], said.String(), err
	}
	const refusal = "cannot run fn@v0.1.2: another tag; pass --stand-in to let the builtin's v0.1.1 serve"
	if _, _, err := plan(Policy{Offline: true}); fmt.Sprint(err) != refusal {
		t.Errorf("unasked, the error is %q", err)
	}
	for _, policy := range []Policy{{}, {StandIn: true, Prefer: Newest}} {
		if choice, said, _ := plan(policy); choice.Executor != "slow" || said != "" {
			t.Errorf("%+v chose %s, and said %q", policy, choice.Executor, said)
		}
	}
	choice, said, _ := plan(Policy{StandIn: true})
	if choice.Executor != "fast" || !strings.Contains(said, "v0.1.1 stands in for fn@v0.1.2") {
		t.Errorf("chose %s, and said %q", choice.Executor, said)
	}
	if _, err := NewLock([]Choice{choice}, nil); err == nil {
		t.Error("a stand-in was locked")
	}
}

func TestTheErrorHasOnlyTheCause(t *testing.T) {
	aside, absent, unpulled := executor.Unconcerned("no address"), executor.Unavailable(errors.New("no engine")), errors.New("not pulled")
	for want, refusals := range map[string][]error{
		" not pulled":                       {aside, unpulled, absent, unpulled},
		" no engine":                        {errLeftOut, aside, absent},
		" no address":                       {errLeftOut, aside},
		"\n  e0: too big\n  e2: not pulled": {errors.New("too big"), aside, unpulled},
	} {
		var candidates []Candidate
		for i, err := range refusals {
			candidates = append(candidates, refused(&shelf{name: fmt.Sprint("e", i)}, err))
		}
		if got := Choose(step(""), candidates, Policy{}).Err().Error(); got != "cannot run fn:"+want {
			t.Errorf("got %q, want the cause %q", got, want)
		}
	}
}

// counted is an executor that counts what it is asked, and how often it is closed.
type counted struct {
	*shelf
	asked, closed atomic.Int32
}

func (c *counted) Offers(ctx context.Context, req executor.Request) ([]executor.Offer, error) {
	c.asked.Add(1)
	return c.shelf.Offers(ctx, req)
}

func (c *counted) Close() error {
	c.closed.Add(1)
	return nil
}

func TestPackagesShareAPlanWhereTheirLocksAgree(t *testing.T) {
	fast, _ := executors()
	e := &counted{shelf: fast}
	shared := &Planner{Executors: []executor.Executor{e}, Memo: &Memo{}}
	err := parallel.Each(40, func(i int) error {
		want, s := fmt.Sprint("v0.1.", i%2), step("~0.1")
		s.Position = fmt.Sprint("Kptfile:", i)
		planner := shared.Borrow(pinned(want, nil))
		defer planner.Close()
		choices, err := planner.Plan(t.Context(), []Step{s})
		if err == nil && (choices[0].Version() != want || choices[0].Step != s) {
			err = fmt.Errorf("%s got %s for %s, not %s", s.Position, choices[0].Version(), choices[0].Step.Position, want)
		}
		return err
	})
	if err != nil || e.asked.Load() != 2 || e.closed.Load() != 0 {
		t.Errorf("the executor was asked %d times and closed %d times: %v", e.asked.Load(), e.closed.Load(), err)
	}
}
