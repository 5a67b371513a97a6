package xrender

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
)

// job renders one given XR, with all that it composes.
type job struct {
	*renderer
	Report
	cluster *memory.Cluster

	// resources are the desired ones and the dropped ones of each XR, parents first.
	resources []*xr.Resource
	secrets   []*structpb.Struct
	events    []compose.Event
	nested    int
	reviewed  map[any]bool
	// redactor is that of the last pipeline that ran.
	redactor *compose.Redactor

	// settling is nil for a single pass.
	settling *settling
	// unsettled fails the XR, but leaves its output whole.
	unsettled error
	// dropped lists what any pass has deleted, and held what the last one's guard holds.
	dropped []object.Identity
	held    []*xr.Resource
	// asked has the kinds that functions have required.
	asked []object.Identity
}

func (r *renderer) render(ctx context.Context, root root) Report {
	if root.unreadable != nil {
		return Report{Err: root.unreadable}
	}
	j := &job{renderer: r, cluster: r.cluster.Fork(), Report: Report{Position: root.position, Name: object.Identify(root.composite).String()}}
	if root.claim != nil {
		j.Name = object.Identify(root.claim).String()
	}
	if j.Err = j.run(ctx, root); j.Err != nil {
		j.Deleted, j.Orphaned, j.Held, j.Output = nil, nil, nil, j.printFailure()
	} else {
		j.Err = j.unsettled
	}
	return j.Report
}

// reconcileRoot makes one pass or settles. It also returns the part of the XR that is printed.
func (j *job) reconcileRoot(ctx context.Context, root root) (c *composite, result *xr.Result, printed *structpb.Struct, err error) {
	if c, err = j.admitRoot(ctx, root.composite); err != nil {
		return nil, nil, nil, err
	}
	reconcile := j.descend
	if j.options.Settle {
		reconcile = j.settle
	}
	result, printed, err = reconcile(ctx, c, root.claim)
	return c, result, printed, err
}

func (j *job) run(ctx context.Context, root root) error {
	c, result, printed, err := j.reconcileRoot(ctx, root)
	if err != nil {
		return err
	}
	j.claims = j.claimsOf(j.resources)
	if j.options.Diff {
		j.Output, err = j.printDiff()
		return err
	}
	if j.options.FullXR {
		printed = object.Merge(c.object, printed)
	}
	if j.Output, err = j.print(printed, result.Outcome.Context); j.options.Mask != nil {
		j.Output = []byte(j.options.Mask(string(j.Output)))
	}
	return err
}

// descend reconciles a composite resource, and then each that it composes.
func (j *job) descend(ctx context.Context, c *composite, claim *structpb.Struct) (*xr.Result, *structpb.Struct, error) {
	j.checkManifest(c.composition)
	j.warnOfPinning(c)
	result, printed, err := j.reconcile(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	refused, err := j.checkPass(ctx, c, result)
	if err != nil {
		return nil, nil, err
	} else if j.settling != nil {
		j.note(c, result, refused)
	}
	if j.options.ConnectionSecret && result.Seen != nil {
		j.publish(c, result, claim)
	}
	composed := slices.DeleteFunc(result.Desired, func(r *xr.Resource) bool { return r.Connection })
	j.resources = append(j.resources, composed...)
	j.noteLosses(c, result)
	for _, r := range composed {
		if j.mocks.Matches(r.Name, r.ID) {
			continue // A mock stands in for an XR's pipeline too.
		}
		nested, err := j.renderNested(ctx, c, r.Desired)
		switch _, endless := errors.AsType[nestingError](err); {
		case err == nil:
			r.Desired = nested
		case j.settling == nil || endless:
			return nil, nil, err
		default: // Its siblings go on, and may bring what it lacks.
			j.settling.failure = cmp.Or(j.settling.failure, err)
		}
	}
	return result, printed, nil
}

// renderNested returns a composed resource as it is to be printed: if it is an
// XR, then once, with its own references and status.
func (j *job) renderNested(ctx context.Context, parent *composite, desired *structpb.Struct) (*structpb.Struct, error) {
	c, err := j.admitNested(ctx, parent, desired)
	if c == nil && err == nil {
		if slices.ContainsFunc(j.observed.of(desired), isComposed) {
			j.Doubts = append(j.Doubts, object.Identify(desired).String()+" has composed resources, and its Composition is not given")
		}
		return desired, nil
	}
	var written *structpb.Struct
	if err == nil {
		if err := j.checkNesting(c); err != nil {
			return nil, err
		}
		_, written, err = j.descend(ctx, c, nil)
	}
	if _, whole := err.(nestingError); whole { //nolint:errorlint // It is never wrapped.
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("composed %s: %w", object.Identify(desired), err)
	}
	if j.options.FullXR {
		desired = c.object
	}
	written = object.Overlay(written, nil)
	delete(written.Fields, "apiVersion")
	delete(written.Fields, "metadata")
	return object.Merge(desired, written), nil
}

// nestingError has the whole chain of composite resources in its text.
type nestingError string

func (e nestingError) Error() string { return string(e) }

// checkNesting allows a Composition to recur as long as the spec changes, as in a countdown.
func (j *job) checkNesting(c *composite) error {
	var chain []string
	cycle := false
	for link := c; link != nil; link = link.parent {
		chain = append(chain, fmt.Sprintf("%s (%s)", object.Identify(link.object).Kind, link.composition.Metadata.Name))
		cycle = cycle || link != c && link.composition == c.composition && proto.Equal(object.Child(link.object, "spec"), object.Child(c.object, "spec"))
	}
	slices.Reverse(chain)
	switch j.nested++; {
	case cycle:
		return nestingError("its Compositions form a cycle: " + strings.Join(chain, " -> "))
	case len(chain) > xr.MaxDepth:
		return nestingError(fmt.Sprintf("its XRs nest past the depth limit of %d, perhaps in a cycle: %s -> ...", xr.MaxDepth, strings.Join(chain[:4], " -> ")))
	case j.nested > xr.MaxNested:
		return nestingError(fmt.Sprintf("it composes over %d XRs", xr.MaxNested))
	}
	return nil
}

// noteLosses tells what becomes of each resource that is no longer desired.
func (j *job) noteLosses(c *composite, result *xr.Result) {
	if result.Paused && len(j.observed.of(c.object)) > 0 {
		j.Doubts = append(j.Doubts, object.Identify(c.object).String()+" is paused, so its pipeline did not run")
	}
	successors := map[string]object.Identity{}
	for _, r := range result.Outcome.Desired {
		successors[r.Name] = object.Identify(r.Desired)
	}
	why := func(r *xr.Resource) string {
		if r.Wrapper != nil {
			return fmt.Sprintf("the Object %q names another resource", r.Name)
		} else if r.Connection {
			return "it is no longer the connection Secret"
		} else if next, ok := successors[r.Name]; ok {
			return fmt.Sprintf("%q is now %s of %s", r.Name, next, next.APIVersion)
		}
		return fmt.Sprintf("%q is no longer desired", r.Name)
	}
	for _, r := range slices.SortedStableFunc(slices.Values(result.Deleted), func(a, b *xr.Resource) int { return cmp.Compare(a.Name, b.Name) }) {
		j.drop(r.Live, why(r), nil)
	}
	for _, r := range result.Replaced {
		j.Deleted = append(j.Deleted, r.ID.String()+": "+why(r))
	}
	for _, r := range result.Orphaned {
		j.Orphaned = append(j.Orphaned, r.ID.String()+": "+why(r))
	}
	for _, r := range result.Held {
		if r.Verdict == xr.AwaitingApproval {
			j.warnf(c, "the deletion of %s is held for approval: %s", r.ID, why(r))
		} else {
			j.held, j.Held = append(j.held, r), append(j.Held, fmt.Sprintf("%s: %s; its deletion waits for %s", r.ID, why(r), r.Awaits()))
		}
	}
	for _, text := range result.Renames {
		j.warnf(c, "%s", text)
	}
}

// drop records a deletion, and those that follow from it by ownership.
func (j *job) drop(live *structpb.Struct, why string, owners []object.Identity) {
	id := object.Identify(live)
	if slices.Contains(owners, id) {
		return
	}
	j.resources, j.Deleted = append(j.resources, &xr.Resource{ID: id, Live: live}), append(j.Deleted, id.String()+": "+why)
	j.dropped = append(j.dropped, id)
	for _, owned := range j.ownedBy(live) {
		j.drop(owned, "it belongs to "+id.String(), append(slices.Clip(owners), id))
	}
}

// about names a nested XR before a message, since the report names only the root.
func about(c *composite, message string) string {
	if c.parent == nil {
		return message
	}
	return fmt.Sprintf("composed %s: %s", object.Identify(c.object), message)
}

// warnf adds a warning that is not one of Crossplane's events.
func (j *job) warnf(c *composite, format string, args ...any) {
	j.Warnings = append(j.Warnings, about(c, fmt.Sprintf(format, args...)))
}

func (j *job) record(c *composite, event compose.Event) {
	event.Message = about(c, event.Message)
	if j.events = append(j.events, event); event.Warning {
		j.Warnings = append(j.Warnings, event.Message)
	}
}
