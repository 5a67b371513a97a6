package statustransformer

import (
	"context"
	"fmt"
	"maps"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/gotemplating"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

// The condition by which the function reports on itself, and its reasons.
const (
	ownCondition = "StatusTransformationSuccess"
	reasonInput  = "InputFailure"
	reasonMatch  = "MatchFailure"
	reasonSet    = "SetConditionFailure"
)

// captures has what the groups of the messages' patterns matched, by name.
type captures = map[string]string

// pass is one call.
type pass struct {
	*program
	call   *xfn.Call
	failed bool
	// isSet has the types of the conditions that are set so far.
	isSet map[string]bool
	// extra is nil until a matcher asks for the context's extra resources.
	extra map[string]*structpb.Struct
}

func (p *program) run(ctx context.Context, call *xfn.Call) error {
	s := &pass{program: p, call: call, isSet: map[string]bool{}}
	for i, h := range p.hooks {
		if err := ctx.Err(); err != nil {
			return err
		}
		path := fmt.Sprintf("statusConditionHooks[%d]", i)
		captured, matched, err := s.matchAll(path, h.Matchers)
		if err != nil {
			s.fail(reasonInput, err)
			return nil
		}
		if matched {
			s.act(ctx, path, h, captured)
		}
	}
	if !s.failed {
		s.addCondition(xfn.Condition{Type: ownCondition, Status: "True", Reason: "Available"}, "")
	}
	return ctx.Err()
}

// matchAll fails only if the context's extra resources are malformed, which ends the call.
func (s *pass) matchAll(path string, matchers []matcher) (all captures, matched bool, err error) {
	all = captures{}
	for i, m := range matchers {
		if m.ExtraResources && s.extra == nil {
			if s.extra, err = extraResources(s.call.Request.GetContext()); err != nil {
				return nil, false, err
			}
		}
		captured, matched, err := s.match(m)
		if err != nil {
			s.fail(reasonMatch, fmt.Errorf("%s.matchers[%d]: %w", path, i, err))
		}
		if !matched {
			return nil, false, nil
		}
		maps.Copy(all, captured)
	}
	return all, len(matchers) > 0, nil
}

func (s *pass) act(ctx context.Context, path string, h hook, captured captures) {
	for i, set := range h.SetConditions {
		if err := s.setCondition(ctx, set, captured); err != nil {
			s.fail(reasonSet, fmt.Errorf("%s.setConditions[%d]: %w", path, i, err))
		}
	}
	for i, e := range h.CreateEvents {
		if err := s.createEvent(ctx, e, captured); err != nil {
			s.fail(reasonSet, fmt.Errorf("%s.createEvents[%d]: %w", path, i, err))
		}
	}
}

func (s *pass) setCondition(ctx context.Context, set setter, captured captures) (err error) {
	c := xfn.Condition{Type: set.Condition.Type, Status: set.Condition.Status, Reason: set.Condition.Reason}
	if s.isSet[c.Type] && !set.Force {
		return nil
	}
	if set.Condition.Message != nil {
		if c.Message, err = s.expand(ctx, *set.Condition.Message, captured); err != nil {
			return err
		}
	}
	s.isSet[c.Type] = true
	s.addCondition(c, set.Target)
	return nil
}

func (s *pass) createEvent(ctx context.Context, e event, captured captures) (err error) {
	result := &fnv1.Result{Severity: fnv1.Severity_SEVERITY_NORMAL, Reason: e.Event.Reason, Target: xfn.Target(e.Target)}
	switch kind := e.Event.Type; {
	case kind == nil || *kind == "Normal":
	case *kind == "Warning":
		result.Severity = fnv1.Severity_SEVERITY_WARNING
	default:
		return fmt.Errorf("event.type must be Normal or Warning, not %q", *kind)
	}
	if result.Message, err = s.expand(ctx, e.Event.Message, captured); err == nil {
		s.call.Report(result)
	}
	return err
}

// expand leaves a message as it is, braces and all, if nothing was captured.
func (p *program) expand(ctx context.Context, message string, captured captures) (string, error) {
	if len(captured) == 0 {
		return message, nil
	}
	template, err := cached(&p.messages, message, gotemplating.ParsePlain)
	if err != nil {
		return "", err
	}
	return template.Execute(ctx, captured)
}

// fail sets the function's own condition, and warns too: nothing else would show that a render went wrong.
func (s *pass) fail(reason string, err error) {
	s.failed = true
	s.addCondition(xfn.Condition{Type: ownCondition, Status: "False", Reason: reason, Message: err.Error()}, "")
	s.call.Warnf("%s is False: %v", ownCondition, err)
}

func (s *pass) addCondition(c xfn.Condition, target string) {
	c.Message = s.call.Secrets().Text(c.Message)
	s.call.Response.Conditions = append(s.call.Response.Conditions, c.Proto(target))
}
