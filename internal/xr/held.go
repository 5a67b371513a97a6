package xr

import (
	"fmt"
	"slices"
	"strings"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
)

// HeldCondition is the type of the condition that an XR has while deletions are held.
const HeldCondition = "DeletionsHeld"

func (p *pass) held() compose.Condition {
	c := compose.Condition{Type: HeldCondition, Status: "True"}
	var parts []string
	if len(p.holding) > 0 {
		c.Reason = string(NewRevision)
		parts = append(parts, fmt.Sprintf("The Composition or a function has changed, and takes resources from %s. %s", names(p.holding), approveAll(p.next.Composition, p.next.approval())))
	}
	for _, verdict := range holds {
		held := slices.DeleteFunc(slices.Clone(p.Held), func(r *Resource) bool { return r.Verdict != verdict })
		if len(held) == 0 {
			continue
		} else if c.Reason == "" {
			c.Reason = string(verdict)
		}
		parts = append(parts, fmt.Sprintf("No longer desired: %s. %s", names(held), p.advice(held)))
	}
	c.Message = p.redactor.Text(strings.Join(parts, " "))
	return c
}

// advice says what becomes of resources that have the same verdict.
func (p *pass) advice(held []*Resource) string {
	var uids []string
	for _, r := range held[:min(len(held), maxListed)] {
		uids = append(uids, r.token())
	}
	byUID := fmt.Sprintf("To delete them, annotate this resource with %s=%s", cluster.ApprovalAnnotation, strings.Join(uids, ","))
	forAll := approveAll(held[0].Approver, held[0].Approval)
	switch held[0].Verdict {
	case NewRevision:
		return "The Composition or a function has changed. " + forAll
	case NewParentRevision:
		return "The Composition of a resource that composes this one has changed. " + forAll
	case NewDefinition:
		return "The definition's schema has changed this resource's spec. " + forAll
	case NothingDesired:
		return "Nothing at all is desired. " + byUID
	case AwaitingRollout:
		return "They are deleted unless the revision that is being rolled out desires them."
	case GracePeriod:
		return fmt.Sprintf("They are deleted once that has lasted %s.", p.Grace)
	default:
		return byUID
	}
}

func approveAll(composition, approval string) string {
	return fmt.Sprintf("To delete them for every resource of the Composition %s, annotate that with %s=%s", composition, cluster.ApprovalAnnotation, approval)
}

// token is what approves a deletion in the XR's annotation: a UID, which is never used again. An
// Object outlives a rename, so there the token is of the rename itself.
func (r *Resource) token() string {
	if r.Wrapper != nil {
		return Digest([]any{object.UID(r.Live), r.ID, configOf(r.Live), wrapped(r.Wrapper.Desired), configOf(r.Wrapper.Desired)})
	}
	return object.UID(r.Live)
}

// Awaits says in a few words what the deletion of a held resource waits for.
func (r *Resource) Awaits() string {
	switch r.Verdict {
	case NewRevision, NewParentRevision, NewDefinition:
		return fmt.Sprintf("the Composition %s to have the annotation %s: %q", r.Approver, cluster.ApprovalAnnotation, r.Approval)
	case NothingDesired:
		return "approval on the XR, since nothing at all is desired"
	default:
		return "approval on the XR"
	}
}
