package xrender

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
)

// settling is what a job remembers from pass to pass.
type settling struct {
	number int
	// resources are all that were ever composed, by unversioned identity, and order lists them.
	resources map[object.Identity]composed
	order     []object.Identity
	// statuses has that of each XR that is reconciled. The others' controllers are mocked.
	statuses map[object.Identity]*structpb.Struct
	// probing marks a trial, of which only the deletions count.
	probing bool

	// These are of the current pass.
	pass Pass
	// fresh is set if it brought something for the first time.
	fresh bool
	// failure is the first of a nested XR.
	failure error
	unready []object.Identity
}

// composed is a composed resource over time.
type composed struct {
	mock.Subject
	// label names it in messages, and applied is nil while it does not exist.
	label   string
	applied *structpb.Struct
	// recreated is set once it has been deleted, after which nothing that it does is new.
	recreated, refused bool
	// held says why it will never be ready.
	held string
}

// settle repeats passes until nothing changes. If the XR then is not ready, or if that
// never happens, it returns the last pass all the same and leaves the reason in j.unsettled.
func (j *job) settle(ctx context.Context, c *composite, claim *structpb.Struct) (result *xr.Result, printed *structpb.Struct, err error) {
	s := &settling{resources: map[object.Identity]composed{}, statuses: map[object.Identity]*structpb.Struct{}}
	j.settling = s
	start, reviewed := j.Report, maps.Clone(j.reviewed)
	var passing []Refusal
	for stalled := 0; ; stalled++ {
		passing = append(passing, j.Refusals[len(start.Refusals):]...)
		j.Warnings, j.Refusals, j.Doubts, j.reviewed = slices.Clip(start.Warnings), slices.Clip(start.Refusals), nil, maps.Clone(reviewed)
		result, printed, err = j.nextPass(ctx, c, claim)
		if _, endless := errors.AsType[nestingError](err); endless || ctx.Err() != nil {
			return nil, nil, cmp.Or(err, ctx.Err())
		}
		j.Passes = append(j.Passes, s.pass)
		if moved := j.advance(ctx); !moved && s.pass.isQuiet() || object.IsDeleting(c.object) {
			break
		}
		if s.fresh {
			stalled = 0
		}
		if stalled == xr.MaxStalled || s.number == xr.MaxPasses {
			j.unsettled = neverSettles(j.Passes)
			break
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("pass %d: %w", s.number, err)
	}
	j.warnOfPassing(c, passing)
	if j.unsettled == nil && !object.IsDeleting(c.object) {
		j.unsettled = s.checkReady(result)
	}
	if j.unsettled == nil && j.options.ProbeDeletions {
		j.probe(ctx, c)
	}
	j.Deleted, j.Orphaned = distinct(j.Deleted), distinct(j.Orphaned)
	j.showEndState(ctx)
	return result, printed, nil
}

// nextPass reconciles every XR once, and collects the garbage.
func (j *job) nextPass(ctx context.Context, c *composite, claim *structpb.Struct) (*xr.Result, *structpb.Struct, error) {
	s := j.settling
	s.number++
	s.pass, s.fresh, s.failure, s.unready = Pass{Number: s.number}, false, nil, nil
	j.resources, j.secrets, j.events, j.Held, j.held, j.nested = nil, nil, nil, nil, nil, 0
	result, printed, err := j.descend(ctx, c, claim)
	if err = cmp.Or(err, s.failure); err != nil {
		s.pass.Failure = err.Error()
	}
	desired := map[object.Identity]bool{}
	for _, r := range j.resources {
		desired[r.ID.Unversioned()] = desired[r.ID.Unversioned()] || r.Desired != nil
	}
	for _, r := range j.resources {
		if r.Desired != nil {
			continue
		}
		s.pass.Deleted = append(s.pass.Deleted, cmp.Or(s.resources[r.ID.Unversioned()].label, r.ID.String()))
		// What Crossplane deletes by name it may have made again at once.
		if live, _ := j.cluster.Get(ctx, r.ID); !desired[r.ID.Unversioned()] || object.IsDeleting(live) {
			j.cluster.Remove(r.ID)
			s.forget(r.ID.Unversioned())
		}
	}
	return result, printed, err
}

func (s *settling) forget(id object.Identity) {
	delete(s.statuses, id)
	if r, known := s.resources[id]; known {
		r.applied, r.Age, r.recreated = nil, 0, true
		s.resources[id] = r
	}
}

// begin takes an XR as it is given or observed. A resource that is ready has written its
// connection details, which no dump shows, and without which what uses them would be deleted.
func (j *job) begin(ctx context.Context, c *composite, stored *structpb.Struct, observed []*structpb.Struct) {
	j.settling.statuses[object.Identify(stored).Unversioned()] = object.With(nil, "status", object.Field(xr.WithoutRecord(stored), "status"))
	p, err := j.pipelines[c.composition]()
	for _, o := range observed {
		if err == nil && isReady(o) { // The pass reports the error.
			subject := mock.Subject{ID: object.Identify(o), Name: object.Annotation(o, crossplane.ResourceNameAnnotation), Reads: p.Reads()}
			mock.Controllers{Cluster: j.cluster, Mocks: &j.mocks}.Connect(ctx, subject, o)
		}
	}
}

// resume returns an XR as an earlier pass left it, with what its parent has just applied. It is nil in the first pass.
func (j *job) resume(ctx context.Context, c *composite) *structpb.Struct {
	if j.settling == nil || j.settling.number == 1 {
		return nil
	}
	if id := object.Identify(c.object).Unversioned(); j.settling.statuses[id] == nil {
		j.settling.statuses[id] = &structpb.Struct{} // Even if its pipeline fails, no mock is to make it ready.
	}
	live, _ := j.cluster.Get(ctx, object.Identify(c.object))
	if c.parent == nil || live == nil {
		return live
	}
	return object.Merge(live, object.With(object.WithoutServerFields(c.object), "status", nil))
}

// note compares what one XR's reconcile wrote with the pass before.
func (j *job) note(c *composite, result *xr.Result, refused []*xr.Resource) {
	s, id := j.settling, object.Identify(c.object)
	ready := map[string]bool{}
	for _, r := range result.Outcome.Desired {
		ready[r.Name] = r.Ready
	}
	for _, r := range result.Desired {
		key := r.ID.Unversioned()
		now, known := s.resources[key]
		if !known {
			s.order, s.fresh = append(s.order, key), true
		}
		now.label = r.ID.String()
		if !r.Connection {
			now.label = fmt.Sprintf("%q (%s)", r.Name, r.ID)
		}
		if fields := changedFields(now.applied, r); r.Live == nil {
			s.pass.Created = append(s.pass.Created, now.label)
		} else if len(fields) > 0 {
			s.pass.Changed = append(s.pass.Changed, Change{now.label, fields})
		}
		// This XR's pipeline is open, or nothing would be desired.
		p, _ := j.pipelines[c.composition]()
		now.Subject = mock.Subject{ID: r.ID, Name: r.Name, Reads: p.Reads(), Composite: id, Age: now.Age}
		now.applied, now.refused = r.Desired, j.options.Validation == Strict && slices.Contains(refused, r)
		s.resources[key] = now
		if !r.Connection && !ready[r.Name] {
			s.unready = append(s.unready, key)
		}
	}
	status := object.With(nil, "status", object.Field(xr.WithoutRecord(result.Composite), "status"))
	if fields := object.Changed(s.statuses[id.Unversioned()], status); len(fields) > 0 {
		s.pass.Changed = append(s.pass.Changed, Change{id.String(), fields})
	}
	s.statuses[id.Unversioned()] = status
}

// changedFields compares with the last apply or, for what was observed, with the object.
func changedFields(applied *structpb.Struct, r *xr.Resource) []string {
	written := func(o *structpb.Struct) *structpb.Struct {
		return object.With(object.WithStringData(object.WithoutServerFields(o)), "status", nil)
	}
	if applied == nil {
		return object.Unmet(written(r.Desired), r.Live)
	}
	return object.Changed(written(applied), written(r.Desired))
}

// advance lets the mocked controllers act, and reports whether any did or will.
func (j *job) advance(ctx context.Context) (moved bool) {
	s, controllers := j.settling, mock.Controllers{Cluster: j.cluster, Mocks: &j.mocks}
	for _, id := range s.order {
		r := s.resources[id]
		if _, reconciled := s.statuses[id]; reconciled || r.applied == nil || r.refused {
			continue
		}
		progress := controllers.Advance(ctx, r.Subject)
		moved = moved || progress.Changed || progress.Delayed
		s.fresh = s.fresh || !r.recreated && (progress.Delayed || r.Age == 0)
		r.Age, r.held = r.Age+1, progress.Held
		s.resources[id] = r
	}
	return moved
}

// ownedBy returns what goes when an object is deleted.
func (j *job) ownedBy(live *structpb.Struct) (owned []*structpb.Struct) {
	id := object.Identify(live)
	if j.settling == nil || j.settling.statuses[id.Unversioned()] == nil {
		return j.observed.of(live)
	}
	for _, ref := range xr.Refs(live, j.types.Of(id)) {
		if o, _ := j.cluster.Get(context.Background(), ref.Identity); o != nil {
			owned = append(owned, o)
		}
	}
	return owned
}
