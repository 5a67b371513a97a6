package xr

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/object"
)

// Cause is why a resource is no longer desired. It stays with the resource, so no later change releases a hold.
type Cause string

// The causes.
const (
	CauseSpec       Cause = "SpecChanged"
	CauseRevision   Cause = "NewRevision"
	CauseDefinition Cause = "NewDefinition"
	CauseInputs     Cause = "InputsChanged"
	// CausePolicy stands for any cause under RequireApproval, whose holds a change of policy does not release.
	CausePolicy Cause = "RequireApproval"
)

// Verdict is what becomes of a resource that is no longer desired, and why.
type Verdict string

// The verdicts that delete.
const (
	SpecChanged     Verdict = "SpecChanged"
	Approved        Verdict = "Approved"
	GracePeriodOver Verdict = "GracePeriodOver"
	Automatic       Verdict = "Automatic"
	XRDeleted       Verdict = "XRDeleted"
)

// The verdicts that hold. They are the reasons of the condition DeletionsHeld.
const (
	NewRevision       Verdict = "NewRevision"
	NewParentRevision Verdict = "NewParentRevision"
	NewDefinition     Verdict = "NewDefinition"
	NothingDesired    Verdict = "NothingDesired"
	AwaitingApproval  Verdict = "AwaitingApproval"
	AwaitingRollout   Verdict = "AwaitingRollout"
	GracePeriod       Verdict = "GracePeriod"
)

// holds lists the verdicts that hold, first those that most need a person.
var holds = []Verdict{NewRevision, NewParentRevision, NewDefinition, NothingDesired, AwaitingApproval, AwaitingRollout, GracePeriod}

// judge gives each loss its verdict, returns those that may go, and holds the others. It starts the next record.
func (p *pass) judge(ctx context.Context, losses []*Resource) (doomed []*Resource, _ error) {
	revised := p.startRecord()
	known := map[[2]string]Undesired{}
	for _, u := range cmp.Or(p.last, &Record{}).Undesired {
		known[[2]string{u.Resource, u.UID}] = u
	}
	fresh, byUID := p.cause(revised), approvals(object.Annotation(p.Composite, cluster.ApprovalAnnotation))
	if p.last != nil && fresh == CauseSpec {
		p.next.EditedAt = p.timestamp()
	}
	// What follows from a new schema, here or in a composed XR, needs its approval too. It must not release a revision's holds.
	if fresh == CauseDefinition && !slices.ContainsFunc(p.last.Undesired, func(u Undesired) bool { return u.Cause == CauseRevision }) {
		p.next.RevisedAt, p.next.News = p.timestamp(), []string{p.schemaDigest()}
	}
	p.next.Approved = p.revisionApproved() || p.composition.Spec.ResourceRemoval == cluster.RemovalAutomatic
	if p.last != nil && len(losses) > 0 {
		if err := p.readAncestors(ctx); err != nil {
			return nil, err
		}
	}
	for _, r := range losses {
		if object.IsDeleting(r.Live) {
			continue
		}
		key := [2]string{r.ID.String(), object.UID(r.Live)}
		u, old := known[key]
		if !old || u.Cause == CauseInputs && fresh == CauseRevision && revised {
			// The new revision may be what keeps it from coming back.
			u = Undesired{Resource: key[0], UID: key[1], Cause: fresh}
		}
		if r.Verdict = Approved; !byUID[r.token()] {
			p.decide(r, &u)
		}
		if slices.Contains(holds, r.Verdict) {
			p.Held = append(p.Held, r)
		} else {
			doomed = append(doomed, r)
		}
		u.Held = r.Verdict != GracePeriod && r.Verdict != AwaitingRollout && slices.Contains(holds, r.Verdict)
		p.next.Undesired = append(p.next.Undesired, u)
	}
	p.noteDescendants()
	return doomed, nil
}

func (p *pass) timestamp() string { return p.Now.UTC().Format(time.RFC3339Nano) }

// startRecord notes what this pass goes by, and reports whether the pipeline or a function differs from the last's.
func (p *pass) startRecord() (revised bool) {
	last, revision := cmp.Or(p.last, &Record{}), p.Composer.Revision()
	next := &Record{
		Version: recordVersion, Spec: specDigest(p.Composite, p.Definition), Found: slices.Sorted(maps.Keys(p.found)),
		Composition: p.composition.Metadata.Name, Revision: revision.Name, Pipeline: Digest(p.composition.Spec.Pipeline),
		Packages: revision.Packages, Releases: cmp.Or(revision.Releases, last.Releases),
		EditedAt: last.EditedAt, LostAt: last.LostAt, RevisedAt: last.RevisedAt, News: last.News,
	}
	if p.next = next; next.Packages == nil {
		next.Packages = last.Packages
	}
	if p.last == nil {
		return false
	}
	if p.lostInput() {
		next.LostAt = p.timestamp()
	}
	var news []string
	if next.Pipeline != last.Pipeline {
		news = append(news, next.Pipeline)
	}
	for _, image := range next.Packages {
		if !slices.Contains(last.Packages, image) && !slices.Contains(news, image) {
			news = append(news, image)
		}
	}
	if len(news) == 0 && next.Releases == last.Releases {
		next.Revision = cmp.Or(next.Revision, last.Revision)
		return false
	}
	next.RevisedAt, next.News = p.timestamp(), news
	return true
}

// cause tells why what has dropped out in this pass did so. Of several changes it blames the one that deletes least.
func (p *pass) cause(revised bool) Cause {
	if p.last == nil && p.TrustRefs {
		return CauseSpec // Files that do not tell what came before are taken at their worst.
	}
	last := cmp.Or(p.last, &Record{})
	edited, unapproved := last.Spec != p.next.Spec, !p.revisionApproved()
	switch {
	case (revised || p.last == nil) && unapproved:
		return CauseRevision
	case p.last == nil, p.lostInput():
		return CauseInputs
	case revised:
		return CauseRevision
	// An edit makes a new generation. A schema's defaults and pruning do not.
	case edited && !p.Edited && last.Generation != 0 && last.Generation == p.generation():
		return CauseDefinition
	case edited:
		return CauseSpec
	// A revision can take some passes to show its effects, as through the XR's status.
	case unapproved && p.remaining(p.next.RevisedAt) > 0:
		return CauseRevision
	default:
		return CauseInputs
	}
}

// lostInput reports whether a requirement finds nothing, where in the last pass it did.
func (p *pass) lostInput() bool {
	return slices.ContainsFunc(p.last.Found, func(digest string) bool { return p.missed[digest] })
}

// remaining is what is left of a grace period, if one has begun.
func (p *pass) remaining(since string) time.Duration {
	start, err := time.Parse(time.RFC3339Nano, since)
	if err != nil || p.Predicts && start.After(p.Now) {
		return 0
	}
	return max(0, start.Add(p.Grace).Sub(p.Now))
}

// decide gives a resource its verdict, by the policy and its cause.
func (p *pass) decide(r *Resource, u *Undesired) {
	policy := p.composition.Spec.ResourceRemoval
	if policy == cluster.RemovalRequireApproval {
		u.Cause = CausePolicy
	}
	switch {
	case policy == cluster.RemovalAutomatic:
		r.Verdict = Automatic
	case u.Cause == CauseSpec && p.Composer.Revision().Superseded:
		r.Verdict = AwaitingRollout // The edit may be written for the newer revision, as when one commit renames a field in both.
	case u.Cause == CauseSpec && len(p.ancestors) > 0:
		p.inherit(r, u)
	case u.Cause == CauseSpec:
		r.Verdict = SpecChanged
	case u.Cause == CauseRevision:
		if r.Verdict = Approved; !p.revisionApproved() {
			r.Verdict, r.Approver, r.Approval = NewRevision, p.next.Composition, p.next.approval()
		}
	case u.Cause == CauseDefinition:
		if r.Verdict = Approved; !p.approvals()[p.schemaDigest()] {
			r.Verdict, r.Approver, r.Approval = NewDefinition, p.next.Composition, p.schemaDigest()
		}
	case u.Cause != CauseInputs:
		r.Verdict = AwaitingApproval
	default:
		p.decideByTime(r, u)
	}
}

// decideByTime is for what nobody asked to delete.
func (p *pass) decideByTime(r *Resource, u *Undesired) {
	if len(p.Outcome.Desired) == 0 {
		r.Verdict, u.Since = NothingDesired, ""
		return
	}
	u.Since = cmp.Or(u.Since, p.timestamp())
	if left := p.remaining(u.Since); left == 0 || p.Predicts {
		r.Verdict = GracePeriodOver
	} else {
		r.Verdict, p.Due = GracePeriod, min(left, cmp.Or(p.Due, left))
	}
}

// revisionApproved reports whether the Composition's annotation names the revision, or all that is new in it.
// Either is of one change only, so an approval that is left in place approves no other.
func (p *pass) revisionApproved() bool {
	approved, news := p.approvals(), p.next.News
	if len(news) == 0 && p.next.RevisedAt == "" {
		news = []string{p.next.Pipeline} // No change is on record.
	}
	return approved[p.next.Revision] || len(news) > 0 && !slices.ContainsFunc(news, func(item string) bool { return !approved[item] })
}

func (p *pass) approvals() map[string]bool {
	return approvals(p.composition.Metadata.Annotations[cluster.ApprovalAnnotation])
}

func (p *pass) schemaDigest() string {
	if p.schema == "" && p.Definition != nil {
		p.schema = Digest(p.Definition.Spec.Versions)
	}
	return p.schema
}

// SplitApprovals returns the items of a [cluster.ApprovalAnnotation].
func SplitApprovals(annotation string) []string {
	return strings.FieldsFunc(annotation, func(r rune) bool { return strings.ContainsRune(", \t\r\n", r) })
}

func approvals(annotation string) map[string]bool {
	set := map[string]bool{}
	for _, item := range SplitApprovals(annotation) {
		set[item] = true
	}
	return set
}
