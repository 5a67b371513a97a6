package composite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/compose"
)

const (
	// approvalAnnotation lists the UIDs of the resources that may be deleted. A UID is
	// never used again, so an approval that is left in place approves nothing more.
	approvalAnnotation = "fnpipe.dev/approve-deletion"
	heldCondition      = "DeletionsHeld"
)

// holdBack returns the leftovers that may be deleted, and reports the others.
func (p *pass) holdBack(c *composition, leftovers []existing) (doomed []existing) {
	approved := strings.FieldsFunc(p.xr.GetAnnotations()[approvalAnnotation], func(r rune) bool { return strings.ContainsRune(", \t\n", r) })
	var held, uids []string
	for _, e := range leftovers {
		uid := string(e.live.GetUID())
		if !c.holdsDeletions || slices.Contains(approved, uid) || e.live.GetDeletionTimestamp() != nil {
			doomed = append(doomed, e)
		} else {
			held, uids = append(held, identify(e.live).String()), append(uids, uid)
		}
	}
	if len(held) == 0 {
		p.report.cleared = append(p.report.cleared, heldCondition)
		return doomed
	}
	p.report.conditions = append(p.report.conditions, compose.Condition{
		Type: heldCondition, Status: "True", Reason: "AwaitingApproval",
		Message: fmt.Sprintf("No longer desired: %s. To delete them, annotate this resource with %s=%s",
			strings.Join(bounded(held), ", "), approvalAnnotation, strings.Join(uids[:min(len(uids), maxListed)], ",")),
	})
	return doomed
}

func (p *pass) deleteAll(ctx context.Context, doomed []existing) error {
	var errs []error
	for _, e := range doomed {
		if e.live.GetDeletionTimestamp() == nil {
			errs = append(errs, p.delete(ctx, e))
		}
	}
	return errors.Join(errs...)
}

func (p *pass) delete(ctx context.Context, e existing) error {
	id := identify(e.live)
	client, err := p.clientFor(id)
	if err != nil {
		return err
	}
	// The version makes sure that the XR still controls it.
	err = client.Delete(ctx, id.Name, metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(e.live.GetUID()), ResourceVersion: new(e.live.GetResourceVersion())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	switch {
	case apierrors.IsNotFound(err) || apierrors.IsConflict(err):
		return nil // That change starts another pass.
	case err != nil:
		return fmt.Errorf("cannot delete %s: %w", id, explain(err))
	case p.xr.GetDeletionTimestamp() == nil:
		p.notef("DeleteResource", "Deleted %s, which is no longer desired", id)
	}
	return nil
}

// finalize deletes what the XR controls, and lets the XR go once that is gone. No function runs.
func (p *pass) finalize(ctx context.Context) error {
	finalizers := p.xr.GetFinalizers()
	if !slices.Contains(finalizers, finalizer) {
		return errStale
	}
	// With this finalizer the garbage collector keeps the XR until it has set the resources free.
	if !slices.Contains(finalizers, metav1.FinalizerOrphanDependents) {
		// What we may no longer read, as in a namespace that is being deleted, is left to the collector too.
		if err := p.observe(ctx); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	left := p.leftovers(nil)
	if len(left) == 0 {
		others := slices.DeleteFunc(finalizers, func(f string) bool { return f == finalizer })
		return cmp.Or(p.patchXR(ctx, map[string]any{}, others), errStale)
	}
	// Most resources go at once, and only those that linger are worth a status.
	if slices.ContainsFunc(left, func(e existing) bool { return e.live.GetDeletionTimestamp() == nil }) {
		return cmp.Or(p.deleteAll(ctx, left), errStale)
	}
	names := make([]string, len(left))
	for i, e := range left {
		names[i] = identify(e.live).String()
	}
	p.report.conditions = []compose.Condition{{Type: "Ready", Status: "False", Reason: "Deleting", Message: "Waiting for " + strings.Join(bounded(names), ", ")}}
	return nil
}
