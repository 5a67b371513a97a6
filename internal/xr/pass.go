package xr

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
)

// pass is one reconcile of one XR.
type pass struct {
	*Reconciler
	Result
	id          object.Identity
	composition *crossplane.Composition
	// existing is what the XR's references lead to.
	existing []*Resource
	// mocks has those of them that are taken on trust, by unversioned identity.
	mocks map[object.Identity]bool
	// last is the XR's record, which may be nil. next is set once the pass has judged its losses.
	last, next *Record
	// found and missed have the digests of the requirements that found something, and nothing.
	found, missed map[string]bool
	// ancestors are read only if the pass has losses. holding are the composed XRs that wait for this one's approval.
	ancestors []ancestor
	holding   []*Resource
	// schema is the digest of the definition's schemas, once it has been needed.
	schema string
	// composed is set once the functions' status is to replace the XR's.
	composed bool
	// released is set once a deleted XR has lost its finalizer.
	released bool
	// redactor knows the pipeline's secrets, which a cluster's refusal may quote.
	redactor compose.Redactor
}

// Reconcile makes one pass over an XR as the cluster holds it. The result is never
// nil. The error is the result's failure, or else that of writing the status.
func (r *Reconciler) Reconcile(ctx context.Context, composite *structpb.Struct) (*Result, error) {
	p := &pass{Reconciler: r, Result: Result{Composite: composite, Outcome: &compose.Outcome{}}, id: object.Identify(composite)}
	if p.Guards {
		p.last, p.found, p.missed, p.mocks = RecordOf(composite), map[string]bool{}, map[string]bool{}, map[object.Identity]bool{}
	}
	if !p.Stamps {
		// Crossplane's functions see this condition even on the first pass.
		p.Composite = object.WithConditions(composite, p.merge(storedConditions(composite), p.generation(), p.responsive()))
	}
	switch {
	case object.Annotation(composite, crossplane.PausedAnnotation) == "true":
		p.Paused = true
	case object.IsDeleting(composite):
		p.Failure = p.finalize(ctx)
	default:
		p.Failure = p.compose(ctx)
	}
	p.Failure = p.redactor.Error(p.Failure)
	if errors.Is(p.Failure, ErrStale) || ctx.Err() != nil {
		return &p.Result, cmp.Or(p.Failure, ctx.Err())
	}
	err := p.redactor.Error(p.report(ctx))
	return &p.Result, cmp.Or(p.Failure, err)
}

// compose writes nothing until the whole pipeline has run. It records each
// resource before it applies it, so a crash leaks and duplicates nothing.
func (p *pass) compose(ctx context.Context) (err error) {
	if p.composition, err = p.Composer.Select(ctx, p.Composite); err != nil {
		return err
	}
	if err := p.observe(ctx); err != nil {
		return err
	}
	if err := p.desire(ctx); err != nil {
		return err
	}
	leftovers := p.leftovers()
	if !p.ByIdentity {
		if err := p.deleteByName(ctx, leftovers); err != nil {
			return err
		}
		leftovers = nil
	}
	doomed := leftovers
	if p.Guards {
		// Recording changes the XR's generation, by which a cause is told.
		if doomed, err = p.judge(ctx, p.losses(leftovers)); err != nil {
			return err
		}
		p.noteRenames()
	}
	if err := p.record(ctx, leftovers); err != nil {
		p.Held, p.holding, p.Renames = nil, nil, nil
		return err
	}
	p.composed = true
	if err := p.applyAll(ctx, doomed); err != nil {
		return err // Nothing goes until the rest is in place.
	}
	return p.deleteAll(ctx, doomed)
}

// desire runs the pipeline and admits what it asks for, and does so again if that turns up lost references.
func (p *pass) desire(ctx context.Context) error {
	for again := p.Guards; ; again = false {
		if err := p.run(ctx); err != nil {
			return err
		}
		if err := p.admitAll(ctx); err != nil || !again {
			return err
		}
		if recovered, err := p.recoverDesired(ctx); err != nil || !recovered {
			return err
		}
		p.Desired = nil
	}
}

func (p *pass) run(ctx context.Context) error {
	p.Seen = object.SetText(WithoutRecord(p.Composite), p.composition.Metadata.Name, p.Definition.Setting("compositionRef", "name")...)
	if name := p.Composer.Revision().Name; name != "" {
		p.Seen = object.Set(p.Seen, structpb.NewStructValue(object.Strings("name", name)), p.Definition.Setting("compositionRevisionRef")...)
	}
	connects := p.Connects || p.Definition.Legacy()
	if connects {
		p.Seen = compose.WithSecretRef(p.Seen, p.composition)
	}
	outcome, err := p.Composer.Run(ctx, p.composition, compose.Request{
		Composite: p.Seen, Legacy: connects, Confine: p.Confines, MaxResources: p.MaxResources,
		Redactor: &p.redactor, Observer: p, Resources: p, Secrets: p,
	})
	p.Outcome = cmp.Or(outcome, p.Outcome)
	if count := len(p.Outcome.Desired); p.Guards && p.MaxResources == 0 && count > DefaultMaxResources {
		p.Outcome.Surprises = append(p.Outcome.Surprises,
			fmt.Sprintf("it composes %d resources, and the controller refuses more than %d unless its --max-resources is raised", count, DefaultMaxResources))
	}
	return err
}
