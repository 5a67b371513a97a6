package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/plan"
)

// Pipeline is a Composition whose functions are ready to be called. It serves
// many composite resources at once.
type Pipeline struct{ steps []*step }

type step struct {
	spec crossplane.PipelineStep
	fn   function.Composition
	// input is one pointer for every call, by which a builtin finds what it compiled.
	input    *structpb.Struct
	declared *fnv1.Requirements
	// seesTag is unset where hashing the request would be wasted.
	seesTag bool
}

// Open prepares the functions that the planner chose for the Composition's
// [Steps]. They stay usable until the planner is closed.
func Open(ctx context.Context, composition *crossplane.Composition, choices []plan.Choice) (*Pipeline, error) {
	specs := composition.Spec.Pipeline
	if len(choices) != len(specs) {
		return nil, fmt.Errorf("there are %d choices for %d steps", len(choices), len(specs))
	}
	p := &Pipeline{}
	for i, spec := range specs {
		s, err := openStep(ctx, spec, choices[i])
		if err != nil {
			return nil, stepError(spec, err)
		}
		p.steps = append(p.steps, s)
	}
	return p, nil
}

func openStep(ctx context.Context, spec crossplane.PipelineStep, choice plan.Choice) (s *step, err error) {
	s = &step{spec: spec, declared: declaredRequirements(spec.Requirements)}
	if spec.Input != nil {
		if s.input, err = structpb.NewStruct(spec.Input); err != nil {
			return nil, fmt.Errorf("invalid input: %w", err)
		}
	}
	if choice.Offer != nil && choice.Offer.Protocol() == function.ProtocolKRM {
		fn, err := choice.KRM(ctx)
		s.fn = krmStep{fn}
		return s, err
	}
	s.seesTag = choice.Offer != nil && !choice.Offer.IgnoresTag
	s.fn, err = choice.Composition(ctx)
	return s, err
}

// run is one pass through a pipeline.
type run struct {
	Request
	steps             []*step
	outcome           *Outcome
	observed, desired *fnv1.State
	// secrets has those of every call so far, since one step can pass them to the next.
	secrets *sensitive.Values
	traced  []tracedCall
}

// Run calls each step in turn. The outcome is never nil: after an error it has
// what the steps reported until then. What they log goes to [function.Log].
func (p *Pipeline) Run(ctx context.Context, req Request) (*Outcome, error) {
	r := &run{Request: req, steps: p.steps, outcome: &Outcome{Context: object.OrEmpty(req.Context)}, desired: &fnv1.State{}}
	r.secrets = &cmp.Or(req.Redactor, &Redactor{}).values
	if req.MaxMessageSize > 0 {
		ctx = xfnrpc.WithMaxMessage(ctx, req.MaxMessageSize)
	}
	if err := r.all(ctx); err != nil {
		return &Outcome{Events: r.outcome.Events, Conditions: r.outcome.Conditions, Calls: r.calls()}, err
	}
	r.outcome.Calls = r.calls()
	return r.outcome, nil
}

func (r *run) all(ctx context.Context) (err error) {
	if object.Identify(r.Composite).Name == "" || object.UID(r.Composite) == "" {
		return errors.New("the composite resource needs a metadata.name and a metadata.uid")
	}
	if object.Label(r.Composite, crossplane.CompositeLabel) == "" {
		r.Composite = object.SetText(r.Composite, object.Identify(r.Composite).Name, "metadata", "labels", crossplane.CompositeLabel)
	}
	if r.observed, err = r.observe(ctx); err != nil {
		return err
	}
	for _, s := range r.steps {
		if err := r.step(ctx, s); err != nil {
			return stepError(s.spec, r.secrets.Error(err))
		}
	}
	if err := r.finish(); err != nil {
		return r.secrets.Error(err)
	}
	if r.RedactContext && r.outcome.Context != nil {
		r.outcome.Context, err = structpb.NewStruct(r.secrets.Data(r.outcome.Context.AsMap()).(map[string]any))
	}
	return err
}

func (r *run) step(ctx context.Context, s *step) error {
	credentials, err := r.credentials(ctx, s.spec.Credentials)
	if err != nil {
		return err
	}
	var log stepLog
	rsp, err := r.settle(function.WithLog(ctx, log.write), s, credentials)
	r.passOn(ctx, s, &log)
	if err != nil {
		return err
	}
	if count := len(rsp.GetDesired().GetResources()); r.MaxResources > 0 && count > r.MaxResources {
		return &TooManyError{Count: count, Limit: r.MaxResources}
	}
	r.noteReplaced(s.spec.Step, rsp.GetDesired())
	r.desired, r.outcome.Context = rsp.GetDesired(), rsp.GetContext()
	if ttl := rsp.GetMeta().GetTtl().AsDuration(); ttl > 0 && (r.outcome.TTL == 0 || ttl < r.outcome.TTL) {
		r.outcome.TTL = ttl
	}
	r.addConditions(rsp.GetConditions())
	return r.addResults(s.spec.Step, rsp.GetResults())
}

func (r *run) addConditions(conditions []*fnv1.Condition) {
	for _, c := range conditions {
		switch c.GetType() {
		case "Ready", "Synced", "Healthy", "UpToDate", "Responsive":
			continue
		}
		status := "Unknown"
		if c.GetStatus() == fnv1.Status_STATUS_CONDITION_TRUE {
			status = "True"
		} else if c.GetStatus() == fnv1.Status_STATUS_CONDITION_FALSE {
			status = "False"
		}
		r.outcome.Conditions = append(r.outcome.Conditions, Condition{
			Type: c.GetType(), Status: status, Reason: c.GetReason(), Message: c.GetMessage(),
			ForClaim: c.GetTarget() == fnv1.Target_TARGET_COMPOSITE_AND_CLAIM,
		})
	}
}

// addResults records every result that is not fatal, and returns the first that is.
func (r *run) addResults(step string, results []*fnv1.Result) (fatal error) {
	for _, result := range results {
		message := result.GetMessage()
		event := Event{
			Warning:  result.GetSeverity() != fnv1.Severity_SEVERITY_NORMAL,
			Reason:   cmp.Or(result.GetReason(), ReasonCompose),
			Message:  fmt.Sprintf("Pipeline step %q: %s", step, message),
			ForClaim: result.GetTarget() == fnv1.Target_TARGET_COMPOSITE_AND_CLAIM,
		}
		switch result.GetSeverity() {
		case fnv1.Severity_SEVERITY_FATAL:
			fatal = cmp.Or(fatal, error(&FatalError{Message: message}))
			continue
		case fnv1.Severity_SEVERITY_NORMAL, fnv1.Severity_SEVERITY_WARNING:
		default:
			event.Message = fmt.Sprintf("Pipeline step %q returned a result of unknown severity (assuming warning): %s", step, message)
			event.ForClaim = false
		}
		r.outcome.Events = append(r.outcome.Events, event)
	}
	return fatal
}
