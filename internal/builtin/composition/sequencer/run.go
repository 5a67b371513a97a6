package sequencer

import (
	"context"
	"errors"
	"fmt"
	"maps"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

// pass is one call. A rule sees what the rules before it have left in desired.
type pass struct {
	*program
	call                      *xfn.Call
	composite                 *fnv1.Resource
	observed, desired, usages map[string]*fnv1.Resource
}

func (p *program) run(ctx context.Context, call *xfn.Call) error {
	if p.ttl != nil {
		call.SetTTL(*p.ttl)
	}
	s := &pass{
		program: p, call: call, composite: call.Request.GetDesired().GetComposite(),
		observed: call.Request.GetObserved().GetResources(), desired: call.DesiredResources(), usages: map[string]*fnv1.Resource{},
	}
	for i, r := range p.rules {
		if err := s.apply(ctx, r); err != nil {
			return fmt.Errorf("rules[%d]: %w", i, err)
		}
	}
	maps.Copy(s.desired, s.usages)
	call.Response.Desired = &fnv1.State{Composite: s.composite, Resources: s.desired}
	return nil
}

func (s *pass) apply(ctx context.Context, r rule) error {
	holds := !r.DeleteOnly
	if r.applies != nil {
		met, err := r.applies.isMet(ctx, s.call.Request)
		if err != nil {
			return fmt.Errorf("condition: %w", err)
		}
		if !met {
			holds = false
			s.call.Normalf("Skipping sequence %v: condition %q evaluated to false", r.Sequence, r.Condition)
		}
	}
	for i := 1; i < len(r.members) && s.usagesFirst && s.in.Deletion && !r.CreateOnly; i++ {
		users, err := s.users(r.members[i])
		if err = errors.Join(err, ctx.Err(), s.protectExisting(r.members[i-1], users)); err != nil {
			return err
		}
	}
	for i := 1; i < len(r.members) && holds; i++ {
		if err := errors.Join(ctx.Err(), s.await(r.members[i], r.members[:i])); err != nil {
			return err
		}
	}
	return nil
}

// await holds a member back unless all the earlier ones are ready.
func (s *pass) await(m member, earlier []member) error {
	makesUsages := s.in.Deletion && !s.usagesFirst
	if _, exists := s.observed[m.name]; exists && makesUsages {
		return s.protectExisting(earlier[len(earlier)-1], []string{m.name})
	} else if exists {
		return nil
	}
	for _, before := range earlier {
		awaited, err := before.among(s.desired, s.awaitsPatterns)
		if err != nil {
			return err
		}
		ready := 0
		for _, name := range awaited {
			if s.desired[name].GetReady() == fnv1.Ready_READY_TRUE {
				ready++
			}
		}
		if ready == 0 || ready < len(awaited) {
			s.call.Normalf("%s", s.delay(m.name, before.name, ready, len(awaited)))
			return s.holdBack(m)
		}
		if s.checksPatterns && m.invalid != nil {
			return m.invalid
		}
		if makesUsages {
			users, err := s.users(m)
			if err = errors.Join(err, s.protect(awaited, users)); err != nil {
				return err
			}
		}
	}
	return nil
}

// delay is in the releases' words, since it becomes an event of the composite.
func (t traits) delay(held, awaited string, ready, total int) string {
	subject, cause := "resource", "does not exist yet"
	if t.holdsPatterns {
		subject = "resource(s) matching"
	}
	if !t.awaitsPatterns {
		cause = "is not ready or " + cause
	} else if total > 0 {
		cause = fmt.Sprintf("is not fully ready (%d of %d)", ready, total)
	}
	return fmt.Sprintf("Delaying creation of %s %q because %q %s", subject, held, awaited, cause)
}

func (s *pass) holdBack(m member) error {
	names, err := m.among(s.desired, s.holdsPatterns)
	for _, name := range names {
		if _, exists := s.observed[name]; exists && s.keepsObserved {
			continue
		} else if exists {
			s.call.Warnf("%q exists, and is held back all the same, which deletes it; release v0.2.3 keeps it", name)
		}
		delete(s.desired, name)
		if !s.in.ResetReadiness {
			continue
		}
		if s.composite == nil {
			return errors.New("resetCompositeReadiness needs an earlier step to set the desired composite; without one the release crashes")
		}
		s.composite = &fnv1.Resource{Resource: s.composite.GetResource(), ConnectionDetails: s.composite.GetConnectionDetails(), Ready: fnv1.Ready_READY_FALSE}
	}
	return err
}
