package xrender

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// Validation says what comes of something that a cluster would refuse.
type Validation int

// The values of kubectl's --validate.
const (
	Strict Validation = iota
	Warn
	Ignore
)

// ParseValidation reads a value of --validate. The empty one is strict.
func ParseValidation(text string) (Validation, error) {
	switch text {
	case "", "strict", "true":
		return Strict, nil
	case "warn":
		return Warn, nil
	case "ignore", "false":
		return Ignore, nil
	}
	return Strict, fmt.Errorf("want strict, warn or ignore, not %q", text)
}

// Refusal is one thing that a cluster would refuse.
type Refusal struct {
	// Subject is the file and the resource that is at fault, or empty for the XR itself.
	Subject string
	// Object names that resource in the cluster, if it is composed. The rest is the same for every XR.
	Object string
	// Fault is most often "path: what is wrong".
	Fault string
}

func (r Refusal) String() string {
	switch {
	case r.Object != "":
		return fmt.Sprintf("%s (%s): %s", r.Subject, r.Object, r.Fault)
	case r.Subject != "":
		return r.Subject + ": " + r.Fault
	}
	return r.Fault
}

func (r *Report) refuse(mode Validation, refusal Refusal) {
	switch mode {
	case Warn:
		r.Warnings = append(r.Warnings, "a cluster would refuse this: "+refusal.String())
	case Strict:
		r.Refusals = append(r.Refusals, refusal)
	}
}

// refusef reports a fault of a composite resource.
func (j *job) refusef(c *composite, format string, args ...any) {
	j.refuse(j.options.Validation, Refusal{Fault: about(c, j.redact(fmt.Sprintf(format, args...)))})
}

// redact hides the secrets of the last pipeline, which a fault may quote.
func (j *job) redact(text string) string {
	if j.redactor == nil {
		return text
	}
	return j.redactor.Text(text)
}

// checkRoot reports the faults of a given XR, which are those that admitting it found and those of its metadata.
func (j *job) checkRoot(c *composite) {
	if c.definition == nil {
		j.passOver(object.Identify(c.object))
	}
	for _, fault := range append(schema.CheckMetadata(c.object), c.faults...) {
		j.refusef(c, "%s", fault)
	}
}

func (j *job) passOver(id object.Identity) {
	if kind := id.Kind + " of " + id.APIVersion; j.options.Validation != Ignore && !slices.Contains(j.Unchecked, kind) {
		j.Unchecked = append(j.Unchecked, kind)
	}
}

// checkPass reports what a cluster would refuse of all that a pass wrote. It returns the resources at fault.
func (j *job) checkPass(ctx context.Context, c *composite, result *xr.Result) (refused []*xr.Resource, err error) {
	for _, surprise := range result.Outcome.Surprises {
		j.warnf(c, "%s", surprise)
	}
	if j.options.Validation == Ignore || result.Seen == nil || j.isProbe() {
		return nil, nil
	}
	if c.definition != nil {
		faults, err := j.cluster.Schemas.CheckStatus(ctx, object.With(c.object, "status", object.Field(result.Composite, "status")))
		if err != nil {
			return nil, err
		}
		for _, fault := range faults {
			if !slices.Contains(c.faults, fault) {
				j.refusef(c, "the status that the functions write: %s", fault)
			}
		}
	}
	for _, r := range result.Desired {
		faults, err := j.faultsOf(ctx, c, r)
		if err != nil {
			return nil, fmt.Errorf("cannot check %s: %w", r, err)
		} else if len(faults) == 0 {
			continue
		}
		subject := fmt.Sprintf("%s: composed resource %q", j.catalog.positions[c.composition.Metadata.Name], r.Name)
		if r.Connection {
			subject = "the connection Secret"
		}
		for _, fault := range xr.Bounded(faults) {
			j.refuse(j.options.Validation, Refusal{Subject: about(c, subject), Object: r.ID.String(), Fault: j.redact(fault)})
		}
		refused = append(refused, r)
	}
	return refused, nil
}

func (j *job) faultsOf(ctx context.Context, c *composite, r *xr.Resource) ([]string, error) {
	faults, known, err := j.cluster.Schemas.Check(ctx, r.Desired)
	if !known {
		j.passOver(r.ID)
	}
	if r.Live != nil && !r.Controlled {
		// It is applied over an object that has all that is required.
		faults = slices.DeleteFunc(faults, func(fault string) bool { return strings.HasSuffix(fault, ": Required value") })
	}
	unplaced := object.Identify(c.object).Namespace == "" && c.definition != nil && c.definition.Scope() == crossplane.ScopeNamespaced
	misplaced := object.Identify(c.object).Namespace != "" && c.definition != nil && c.definition.Scope() != crossplane.ScopeNamespaced
	switch clusterScoped := j.cluster.Schemas.Scope(r.ID) == scope.Cluster; {
	case clusterScoped && misplaced: // A cluster drops the XR's namespace.
	case clusterScoped && unplaced:
		faults = append(faults, xr.ErrClusterScoped.Error())
	case r.Doubt != nil:
		faults = append(faults, r.Doubt.Error())
	}
	return faults, err
}

// claim is an object that an XR composes.
type claim struct {
	id      object.Identity
	subject string
}

// claimsOf lists the objects that a job's XRs would control.
func (j *job) claimsOf(resources []*xr.Resource) (claims []claim) {
	for _, r := range resources {
		if r.Desired == nil || r.Doubt != nil {
			continue
		}
		id := r.ID.Unversioned()
		if j.cluster.Schemas.Scope(id) == scope.Cluster {
			id.Namespace = ""
		}
		claims = append(claims, claim{id, r.Name})
	}
	return claims
}

// controllers has the given XR that first composed each object.
type controllers map[object.Identity]*root

// add refuses each of an XR's objects that an earlier XR has.
func (owners controllers) add(mode Validation, by *root, report *Report) {
	own := object.Identify(by.composite).Unversioned()
	for _, c := range report.claims {
		if first := owners[c.id]; first == nil {
			owners[c.id] = by
		} else if other := object.Identify(first.composite); other.Unversioned() != own {
			report.refuse(mode, Refusal{
				Subject: fmt.Sprintf("composed resource %q", c.subject), Object: c.id.String(),
				Fault: fmt.Sprintf("metadata.name: %s, at %s, composes the same object, and only one XR can control it", other, first.position),
			})
		}
	}
}

// warnOfPinning tells of an XR that a cluster does not give the newest Composition.
func (j *job) warnOfPinning(c *composite) {
	live := j.observed.find(object.Identify(c.object))
	setting := func(keys ...string) *structpb.Value {
		for _, o := range []*structpb.Struct{c.object, live} {
			for _, settings := range []*structpb.Struct{object.Child(o, "spec", "crossplane"), object.Child(o, "spec")} {
				if value := object.Field(settings, keys...); value != nil {
					return value
				}
			}
		}
		return nil
	}
	const consequence = "so a cluster may not run the Composition that is given"
	manual := setting("compositionUpdatePolicy").GetStringValue() == "Manual"
	switch revision := setting("compositionRevisionRef", "name").GetStringValue(); {
	case manual && revision != "":
		j.warnf(c, "it is pinned to the revision %s, %s", revision, consequence)
	case manual && len(j.observed.of(c.object)) > 0:
		j.warnf(c, "it is pinned to a revision by compositionUpdatePolicy: Manual, %s", consequence)
	case !manual && len(setting("compositionRevisionSelector", "matchLabels").GetStructValue().GetFields()) > 0:
		j.warnf(c, "it is pinned to the revisions that its compositionRevisionSelector matches, %s", consequence)
	}
}
