package xr

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/internal/object"
)

// leftovers returns the objects that the XR controls but will not apply. One that is
// renamed in the pipeline is not among them, and one that changes its kind is.
func (p *pass) leftovers() (left []*Resource) {
	accounted := make(map[object.Identity]bool, len(p.Desired))
	for _, r := range p.Desired {
		accounted[r.ID.Unversioned()] = r.Err == nil
	}
	for _, r := range p.existing {
		if id := r.ID.Unversioned(); r.Controlled && !accounted[id] {
			left, accounted[id] = append(left, r), true
		}
	}
	return left
}

// deleteByName deletes the resources whose names have left the pipeline, even
// those that are about to be made again, and orphans the other leftovers.
func (p *pass) deleteByName(ctx context.Context, leftovers []*Resource) error {
	dropped := map[object.Identity]bool{}
	for _, c := range p.Outcome.Dropped {
		dropped[object.Identify(c.Observed)] = true
	}
	p.Orphaned = slices.DeleteFunc(leftovers, func(r *Resource) bool { return dropped[r.ID] })
	for _, r := range p.Desired {
		if dropped[object.Identify(r.Live)] && r.Controlled {
			r.Live = nil
		}
	}
	return p.deleteAll(ctx, slices.DeleteFunc(slices.Clone(p.existing), func(r *Resource) bool { return !dropped[r.ID] || !r.Controlled }))
}

// losses returns all that the desired state would have deleted. What is desired, and only failed, is no loss.
func (p *pass) losses(leftovers []*Resource) []*Resource {
	failed := map[object.Identity]bool{}
	for _, r := range p.Desired {
		if r.Err != nil {
			failed[r.ID.Unversioned()] = true
		}
	}
	dropped := slices.DeleteFunc(slices.Clone(leftovers), func(r *Resource) bool { return failed[r.ID.Unversioned()] })
	return append(dropped, p.replacements()...)
}

func (p *pass) deleteAll(ctx context.Context, doomed []*Resource) error {
	var errs []error
	for _, r := range doomed {
		if object.IsDeleting(r.Live) || r.Wrapper != nil {
			continue
		}
		if err := p.Cluster.Delete(ctx, r.Live); err == nil {
			p.Deleted = append(p.Deleted, r)
		} else if !errors.Is(err, ErrStale) {
			errs = append(errs, fmt.Errorf("cannot delete %s: %w", r.ID, err))
		}
	}
	return errors.Join(errs...)
}

// finalize deletes what the XR controls, and then lets the XR go. No function runs.
func (p *pass) finalize(ctx context.Context) error {
	finalizers := object.Finalizers(p.Composite)
	if !slices.Contains(finalizers, p.Finalizer) {
		return ErrStale
	}
	// With this finalizer the garbage collector keeps the XR until it has set the resources free.
	if !slices.Contains(finalizers, metav1.FinalizerOrphanDependents) {
		// What we may no longer read, as in a namespace that is being deleted, is left to the collector too.
		if err := p.observe(ctx); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	left := p.leftovers()
	for _, r := range left {
		r.Verdict = XRDeleted
	}
	if err := p.deleteAll(ctx, left); err != nil || len(left) > 0 && p.Waits {
		return err
	}
	others := slices.DeleteFunc(finalizers, func(f string) bool { return f == p.Finalizer })
	err := p.wrote(p.Cluster.Patch(ctx, p.Composite, object.WithFinalizers(nil, others)))
	p.released = err == nil
	return err
}
