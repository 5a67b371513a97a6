package sequencer

import (
	"context"
	"fmt"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/cel-go/cel"
	"google.golang.org/protobuf/types/known/structpb"
)

// maxCost is the API server's limit on one expression.
const maxCost = 1_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	state := cel.ObjectType(string((&fnv1.State{}).ProtoReflect().Descriptor().FullName()))
	return cel.NewEnv(
		cel.Types(&fnv1.State{}, &structpb.Struct{}),
		cel.Variable("observed", state), cel.Variable("desired", state), cel.Variable("context", cel.MapType(cel.StringType, cel.DynType)))
})

// condition is a CEL expression over the request.
type condition struct{ program cel.Program }

func compileCondition(expression string) (*condition, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(expression)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it must give a bool, not %s", result)
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(100))
	return &condition{program}, err
}

func (c *condition) isMet(ctx context.Context, req *fnv1.RunFunctionRequest) (bool, error) {
	result, _, err := c.program.ContextEval(ctx, map[string]any{"observed": req.GetObserved(), "desired": req.GetDesired(), "context": req.GetContext()})
	if err != nil {
		return false, err
	}
	met, ok := result.Value().(bool)
	if !ok {
		return false, fmt.Errorf("it must give a bool, not %s", result.Type().TypeName())
	}
	return met, nil
}
