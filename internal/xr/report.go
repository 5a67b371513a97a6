package xr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
)

// maxMessage bounds the bytes of a condition's or an event's message.
const maxMessage = 4096

// report writes the XR's status. If the functions' part is refused, it reports that instead.
func (p *pass) report(ctx context.Context) error {
	stored := object.Child(p.Composite, "status")
	if !p.composed {
		return p.setStatus(ctx, stored)
	}
	err := p.setStatus(ctx, p.Outcome.Status)
	if apierrors.IsInvalid(err) {
		p.Failure = errors.Join(p.Failure, fmt.Errorf("the functions' status is refused: %w", p.redactor.Error(err)))
		return p.setStatus(ctx, stored)
	}
	return err
}

// setStatus adds the conditions to fields, and writes only if that would change something.
func (p *pass) setStatus(ctx context.Context, fields *structpb.Struct) error {
	if p.composed && p.Guards {
		refs := Refs(p.Composite, p.Definition)
		p.next.Generation, p.next.Refs, p.next.Kinds = p.generation(), refsDigest(refs), kindsOf(refs)
		fields = object.With(fields, RecordField, p.next.value())
	}
	next := object.WithConditions(object.With(p.Composite, "status", structpb.NewStructValue(object.OrEmpty(fields))), p.conditions())
	status := p.withClaimTypes(object.Child(next, "status"))
	if p.released {
		p.Composite = next
		return nil
	} else if object.Equal(status, object.Child(p.Composite, "status")) {
		return nil
	}
	return p.wrote(p.Cluster.SetStatus(ctx, p.Composite, status))
}

// conditions keeps the stored ones in their places. New ones follow in Crossplane's order.
func (p *pass) conditions() []crossplane.Condition {
	list, generation := storedConditions(p.Composite), p.generation()
	set := []compose.Condition{p.responsive()}
	if p.composed {
		written := storedConditions(object.With(nil, "status", structpb.NewStructValue(p.Outcome.Status)))
		written = slices.DeleteFunc(written, func(c crossplane.Condition) bool { return c.Type == "" })
		if p.Stamps {
			for _, c := range written {
				set = append(set, compose.Condition{Type: c.Type, Status: cmp.Or(c.Status, "Unknown"), Reason: c.Reason, Message: c.Message})
			}
		} else {
			for _, c := range list {
				written = put(written, c)
			}
			list, generation = written, 0
		}
	}
	set = append(set, p.Outcome.Conditions...)
	if !p.Paused && object.IsDeleting(p.Composite) {
		set = append(set, p.deleting())
	}
	if set = append(set, p.synced()); p.composed {
		set = append(set, p.ready())
	}
	if len(p.Held)+len(p.holding) > 0 {
		set = append(set, p.held())
	} else if p.composed {
		list = slices.DeleteFunc(list, func(c crossplane.Condition) bool { return c.Type == HeldCondition })
	}
	return p.merge(list, generation, set...)
}

func storedConditions(o *structpb.Struct) []crossplane.Condition {
	list, _ := object.Conditions(o)
	return list
}

func (p *pass) generation() int64 { return generationOf(p.Composite) }

// merge sets conditions in a copy of a list. Each keeps its time for as long as it keeps its status.
func (p *pass) merge(stored []crossplane.Condition, generation int64, set ...compose.Condition) []crossplane.Condition {
	merged := slices.Clone(stored)
	for _, c := range set {
		next := crossplane.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: Shorten(c.Message), ObservedGeneration: generation}
		for _, old := range stored {
			if old.Type == next.Type && old.Status == next.Status {
				next.LastTransitionTime = old.LastTransitionTime
				if generation == 0 && old.Reason == next.Reason && old.Message == next.Message {
					next = old
				}
			}
		}
		merged = put(merged, next)
	}
	now := p.Now.UTC().Format(time.RFC3339)
	for i, c := range merged {
		merged[i].LastTransitionTime = cmp.Or(c.LastTransitionTime, now)
	}
	return merged
}

// put replaces the condition of the same type, or adds it last.
func put(list []crossplane.Condition, c crossplane.Condition) []crossplane.Condition {
	if i := slices.IndexFunc(list, func(old crossplane.Condition) bool { return old.Type == c.Type }); i >= 0 {
		list[i] = c
		return list
	}
	return append(list, c)
}

// withClaimTypes lists the conditions that Crossplane copies to a claim.
func (p *pass) withClaimTypes(status *structpb.Struct) *structpb.Struct {
	for _, c := range p.Outcome.Conditions {
		listed := object.Items(status, "claimConditionTypes")
		if c.ForClaim && !p.Stamps && p.Definition.Legacy() && !slices.ContainsFunc(listed, func(v *structpb.Value) bool { return v.GetStringValue() == c.Type }) {
			status = object.With(status, "claimConditionTypes", object.List(append(slices.Clip(listed), structpb.NewStringValue(c.Type))...))
		}
	}
	return status
}

func (p *pass) responsive() compose.Condition {
	if p.Damped != "" {
		return compose.Condition{Type: "Responsive", Status: "False", Reason: "WatchCircuitOpen", Message: p.Damped}
	}
	return compose.Condition{Type: "Responsive", Status: "True", Reason: "WatchCircuitClosed"}
}

func (p *pass) synced() compose.Condition {
	switch {
	case p.Failure != nil:
		return compose.Condition{Type: "Synced", Status: "False", Reason: "ReconcileError", Message: p.Failure.Error()}
	case p.Paused:
		return compose.Condition{Type: "Synced", Status: "False", Reason: "ReconcilePaused", Message: "Reconciliation (including deletion) is paused via the pause annotation"}
	case len(p.Renames) > 0:
		return compose.Condition{Type: "Synced", Status: "False", Reason: "RenameNotApplied", Message: strings.Join(Bounded(p.Renames), "; ")}
	default:
		return compose.Condition{Type: "Synced", Status: "True", Reason: "ReconcileSuccess"}
	}
}

// ready overrules functions that call a resource ready which the XR does not have.
func (p *pass) ready() compose.Condition {
	for _, r := range p.Desired {
		if r.Err != nil && !r.Controlled && p.Outcome.Ready.Status == "True" {
			return compose.Condition{Type: "Ready", Status: "False", Reason: "Creating", Message: "Not created: " + r.String()}
		}
	}
	return p.Outcome.Ready
}

func (p *pass) deleting() compose.Condition {
	c := compose.Condition{Type: "Ready", Status: "False", Reason: "Deleting"}
	if left := p.leftovers(); len(left) > 0 && p.Waits {
		c.Message = "Waiting for " + names(left)
	}
	return c
}

func names(resources []*Resource) string {
	list := make([]string, len(resources))
	for i, r := range resources {
		list[i] = r.ID.String()
	}
	return strings.Join(Bounded(list), ", ")
}

// Shorten makes a message fit for a condition or an event.
func Shorten(message string) string {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(message, "")
}
