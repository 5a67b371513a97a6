package xrender

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/xrd"
)

// composite is a composite resource that is about to be reconciled.
type composite struct {
	// object has been admitted.
	object *structpb.Struct
	// definition is nil if none was given.
	definition  *xrd.Type
	composition *crossplane.Composition
	// parent composed it. It is nil for a root.
	parent *composite
}

// reconciled is a composite resource after one pass of Crossplane's reconciler.
type reconciled struct {
	// written is what the reconciler wrote: as a rule the identity, the references and the status.
	written *structpb.Struct
	// seen is the composite resource as the functions saw it.
	seen    *structpb.Struct
	outcome *compose.Outcome
}

// settingPath returns where Crossplane keeps one of its own spec fields.
func settingPath(legacy bool, keys ...string) []string {
	if legacy {
		return append([]string{"spec"}, keys...)
	}
	return append([]string{"spec", "crossplane"}, keys...)
}

func (j *job) reconcile(ctx context.Context, c *composite) (*reconciled, error) {
	stored := j.stored(c)
	existing, err := j.observed.Observe(ctx, stored)
	if err != nil {
		return nil, err
	}
	switch {
	case object.Annotation(stored, crossplane.PausedAnnotation) == "true":
		j.record(c, compose.Event{Reason: "ReconciliationPaused", Message: "Reconciliation is paused via the pause annotation"})
		return &reconciled{written: marked(stored, paused), outcome: &compose.Outcome{}}, nil
	case object.Text(stored, "metadata", "deletionTimestamp") != "":
		outcome := &compose.Outcome{}
		for _, o := range existing {
			outcome.Dropped = append(outcome.Dropped, compose.Composed{Name: object.Annotation(o, crossplane.ResourceNameAnnotation), Observed: o})
		}
		return &reconciled{written: marked(stored, deleting, synced), outcome: outcome}, nil
	}
	seen := j.configured(c, stored)
	outcome, err := j.runPipeline(ctx, c, seen)
	if err != nil {
		return nil, err
	}
	for _, r := range outcome.Desired {
		if !r.Ready {
			j.record(c, compose.Event{Reason: compose.ReasonCompose, Message: fmt.Sprintf("Composed resource %q is not yet ready", r.Name)})
		}
	}
	return &reconciled{written: written(seen, c.definition.Legacy(), outcome), seen: seen, outcome: outcome}, nil
}

// stored returns the composite resource as the API server would hold it.
func (j *job) stored(c *composite) *structpb.Struct {
	metadata := object.Overlay(object.Child(c.object, "metadata"), object.Strings("uid", j.uidOf(c.object), "resourceVersion", "999"))
	stored := object.With(c.object, "metadata", structpb.NewStructValue(metadata))
	if status := object.Field(j.observed.find(object.Identify(stored)), "status"); status != nil && (c.parent != nil || object.Child(stored, "status") == nil) {
		stored = object.With(stored, "status", status)
	}
	var refs []*structpb.Value
	for _, o := range j.observed.of(stored) {
		refs = append(refs, object.ResourceRef(stored, o))
	}
	if len(refs) > 0 {
		stored = object.Set(stored, object.List(refs...), settingPath(c.definition.Legacy(), "resourceRefs")...)
	}
	return marked(stored, responsive)
}

// configured records the choice of Composition, and what follows from it.
func (j *job) configured(c *composite, o *structpb.Struct) *structpb.Struct {
	name, path := c.composition.Metadata.Name, settingPath(c.definition.Legacy(), "compositionRef", "name")
	if object.Text(o, path...) != name {
		j.record(c, compose.Event{Reason: "SelectComposition", Message: "Successfully selected composition: " + name})
		o = object.SetText(o, name, path...)
	}
	if c.definition.HasConnectionSecret() {
		o = compose.WithSecretRef(o, c.composition)
	}
	return o
}

func (j *job) runPipeline(ctx context.Context, c *composite, seen *structpb.Struct) (*compose.Outcome, error) {
	pipeline, err := j.pipelines[c.composition]()
	if err != nil {
		return nil, err
	}
	j.Warnings = append(j.Warnings, pipeline.notes...)
	if timeout := j.options.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s; raise --timeout", timeout))
		defer cancel()
	}
	outcome, err := pipeline.Run(ctx, compose.Request{
		Composite: seen, Legacy: c.definition.HasConnectionSecret(), Context: j.context, MaxMessageSize: j.options.MaxMessageSize,
		Confine:       c.composition.APIVersion == crossplane.OwnAPIVersion,
		RedactContext: j.options.Context && !j.options.ShowSecrets,
		Observer:      j.observed, Resources: j.store, Schemas: j.schemas, Secrets: j.store,
	})
	for _, event := range outcome.Events {
		j.record(c, event)
	}
	if _, missing := errors.AsType[*compose.MissingSecretError](err); missing {
		err = fmt.Errorf("%w; give it with --function-credentials", err)
	}
	return outcome, err
}

// written builds the composite resource that "crossplane render" prints. Of the
// old status only the conditions stay.
func written(seen *structpb.Struct, legacy bool, outcome *compose.Outcome) *structpb.Struct {
	id := object.Identify(seen)
	o := object.Strings("apiVersion", id.APIVersion, "kind", id.Kind)
	o.Fields["metadata"] = structpb.NewStructValue(object.Strings("name", id.Name, "namespace", id.Namespace))
	o.Fields["status"] = structpb.NewStructValue(object.OrEmpty(outcome.Status))

	list, _ := conditionsOf(o)
	old, _ := conditionsOf(seen)
	for _, c := range old {
		list = list.set(c)
	}
	forClaim := slices.Clone(object.Items(o, "status", "claimConditionTypes"))
	for _, c := range slices.Concat(outcome.Conditions, []compose.Condition{synced, outcome.Ready}) {
		list = list.set(condition{Condition: c, time: fixedTime})
		if legacy && c.ForClaim && !slices.ContainsFunc(forClaim, func(listed *structpb.Value) bool { return listed.GetStringValue() == c.Type }) {
			forClaim = append(forClaim, structpb.NewStringValue(c.Type))
			o = object.Set(o, object.List(forClaim...), "status", "claimConditionTypes")
		}
	}
	composed := make([]*structpb.Struct, len(outcome.Desired))
	for i, r := range outcome.Desired {
		composed[i] = r.Desired
	}
	o = object.Set(o, compose.ResourceRefs(seen, composed), settingPath(legacy, "resourceRefs")...)
	return object.Set(o, list.value(), "status", "conditions")
}
