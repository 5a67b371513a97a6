package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
)

// outcome is what came of a step.
type outcome struct {
	// problems are why the command would fail.
	problems []string
	// complete is set if there is output, as there is after a refusal.
	complete    bool
	xr, context *structpb.Struct
	resources   []*structpb.Struct
	warnings    []string
	print       func() ([]byte, error)
}

// check holds an outcome to all that a step expects.
func (t *trial) check(ctx context.Context, s placedStep, o outcome) {
	e, p := s.Expect, s.at("expect")
	switch said := strings.Join(o.problems, "\n"); {
	case e.Failure == "":
		for _, problem := range o.problems {
			t.failf("%s: %s", s.place, problem)
		}
	case said == "":
		t.failf("%s: want a failure that says %q, but there is none", p.at("failure"), t.hide(e.Failure))
	case !strings.Contains(said, e.Failure):
		t.failf("%s: want a failure that says %q, but it is:\n%s", p.at("failure"), t.hide(e.Failure), said)
	case !o.complete && e.needsOutput():
		t.failf("%s: this failure leaves no output, so nothing else can be expected", p)
	}
	if !o.complete {
		return
	}
	sound := len(t.Failures) == 0
	if len(e.XR) > 0 {
		t.expectObject(p.at("xr"), e.XR, []*structpb.Struct{o.xr})
	}
	for _, kind := range slices.Sorted(maps.Keys(e.Conditions)) {
		t.expectCondition(p.at("conditions", kind), o.xr, kind, e.Conditions[kind])
	}
	for i, want := range e.Resources {
		t.expectObject(p.at("resources").item(i), want, o.resources)
	}
	for i, match := range e.Absent {
		for _, have := range selected(match, o.resources) {
			t.failf("%s: %s exists, and should not", p.at("absent").item(i), object.Identify(have))
		}
	}
	variables := sync.OnceValue(o.variables)
	for i, expression := range e.CEL {
		if err := t.evaluate(ctx, expression, variables()); err != nil {
			t.failf("%s: %s: %v", p.at("cel").item(i), strings.TrimSpace(expression), err)
		}
	}
	if e.Golden != "" && sound {
		if err := t.expectGolden(s.file, e.Golden, o.print); err != nil {
			t.failf("%s: %v", p.at("golden"), err)
		}
	}
}

func (t *trial) expectCondition(p place, composite *structpb.Struct, kind, want string) {
	have := conditionOf(object.Items(composite, "status", "conditions"), kind).GetStructValue()
	if status := object.Text(have, "status"); have == nil {
		t.failf("%s: the XR has no condition %s", p, kind)
	} else if !strings.EqualFold(status, want) {
		t.failf("%s: the condition %s is %s, want %s: %s", p, kind, status, want, cmp.Or(object.Text(have, "message"), object.Text(have, "reason")))
	}
}

func resourceName(o *structpb.Struct) string {
	return object.Annotation(o, crossplane.ResourceNameAnnotation)
}

// selected returns the objects that have all the fields that are set in a match.
func selected(m mock.Match, objects []*structpb.Struct) (found []*structpb.Struct) {
	for _, o := range objects {
		if m.Selects(resourceName(o), object.Identify(o)) {
			found = append(found, o)
		}
	}
	return found
}

// maxCost is the API server's limit for all the rules of one object.
const maxCost = 10_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	anObject := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("xr", anObject), cel.Variable("context", anObject), cel.Variable("resources", cel.ListType(anObject)),
		cel.Variable("composed", cel.MapType(cel.StringType, anObject)), cel.Variable("warnings", cel.ListType(cel.StringType)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Sets(), ext.Encoders(),
	)
})

func (o outcome) variables() map[string]any {
	plain := func(s *structpb.Struct) map[string]any { return object.ToMap(object.OrEmpty(s), object.Integers) }
	resources, composed := make([]any, len(o.resources)), map[string]any{}
	for i, r := range o.resources {
		resources[i] = plain(r)
		// A parent's resources come before those of the XRs that it composes.
		if name := resourceName(r); name != "" && composed[name] == nil {
			composed[name] = resources[i]
		}
	}
	return map[string]any{"xr": plain(o.xr), "context": plain(o.context), "resources": resources, "composed": composed, "warnings": o.warnings}
}

// evaluate fails unless an expression is true.
func (t *trial) evaluate(ctx context.Context, expression string, variables map[string]any) error {
	compiled, err := t.programs.Get(expression, func() (cel.Program, error) {
		env, err := environment()
		if err != nil {
			return nil, err
		}
		tree, issues := env.Compile(expression)
		if issues.Err() != nil {
			return nil, issues.Err()
		}
		return env.Program(tree, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(100))
	})
	if err != nil {
		return err
	}
	value, _, err := compiled.ContextEval(ctx, variables)
	if err != nil {
		return err
	}
	switch holds, isBool := value.Value().(bool); {
	case !isBool:
		return fmt.Errorf("it gives a %s, not true or false", value.Type().TypeName())
	case !holds:
		return errors.New("it is false")
	}
	return nil
}
