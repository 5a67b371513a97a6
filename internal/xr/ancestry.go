package xr

import (
	"context"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// ancestor is an XR that composes this one, at any remove.
type ancestor struct {
	*Record
	uid string
	// current is set if its record is of the generation that it has.
	current bool
}

// readAncestors finds the XRs above this one, nearest first. The spec of a composed XR is
// no person's edit, so why it changed is for their records to tell.
func (p *pass) readAncestors(ctx context.Context) error {
	for o := p.Composite; len(p.ancestors) < MaxDepth && object.Annotation(o, crossplane.ResourceNameAnnotation) != ""; {
		owner := object.Controller(o)
		id := object.Referent(owner)
		if id.Kind == "" {
			break
		} else if within, _ := p.Cluster.Scope(id); within != scope.Cluster {
			id.Namespace = object.Identify(o).Namespace
		}
		parent, err := p.Cluster.Get(ctx, id)
		if err != nil && !apierrors.IsForbidden(err) { // What the controller may not read is not one of its XRs.
			return fmt.Errorf("cannot read %s, which composes it: %w", id, err)
		}
		record := RecordOf(parent)
		if o = parent; record == nil || object.UID(parent) != object.Text(owner, "uid") {
			break
		}
		p.ancestors = append(p.ancestors, ancestor{record, object.UID(parent), record.Generation == generationOf(parent)})
	}
	return nil
}

// inherit judges what a composed XR has dropped by a change of its spec, as the XRs above it would judge a resource of their own.
func (p *pass) inherit(r *Resource, u *Undesired) {
	if u.Dropped == "" {
		u.Dropped = p.timestamp()
	}
	dropped, _ := time.Parse(time.RFC3339Nano, u.Dropped)
	near := func(when string) bool {
		at, err := time.Parse(time.RFC3339Nano, when)
		return err == nil && !at.Before(dropped.Add(-max(p.Grace, DefaultGrace))) && !at.After(p.Now)
	}
	root, waiting := p.ancestors[len(p.ancestors)-1], slices.ContainsFunc(p.ancestors, func(a ancestor) bool { return !a.current })
	lost := slices.ContainsFunc(p.ancestors, func(a ancestor) bool { return near(a.LostAt) })
	switch i := slices.IndexFunc(p.ancestors, func(a ancestor) bool { return near(a.RevisedAt) && !a.Approved }); {
	case i >= 0:
		r.Verdict, r.Approver, r.Approval = NewParentRevision, p.ancestors[i].Composition, p.ancestors[i].approval()
		p.next.Awaited = append(p.next.Awaited, p.ancestors[i].uid)
	case waiting: // A parent writes its record after its resources.
		p.decideByTime(r, u)
	case !lost && slices.ContainsFunc(p.ancestors, func(a ancestor) bool { return near(a.RevisedAt) }):
		r.Verdict = Approved
	case !lost && near(root.EditedAt):
		r.Verdict = SpecChanged
	default:
		u.Cause = CauseInputs // No later edit above is to release it.
		p.decideByTime(r, u)
	}
}

// noteDescendants finds the composed XRs in or below which a deletion waits for this XR's revision to be approved, and passes on the others' waits.
func (p *pass) noteDescendants() {
	own := object.UID(p.Composite)
	for _, r := range p.existing {
		for _, item := range object.Items(r.Live, "status", RecordField, "awaited") {
			if uid := item.GetStringValue(); uid != own {
				p.next.Awaited = append(p.next.Awaited, uid)
			} else if !p.next.Approved {
				p.holding = append(p.holding, r)
			}
		}
	}
	slices.Sort(p.next.Awaited)
	p.next.Awaited = slices.Compact(p.next.Awaited)
}

func generationOf(o *structpb.Struct) int64 {
	return int64(object.Field(o, "metadata", "generation").GetNumberValue())
}
