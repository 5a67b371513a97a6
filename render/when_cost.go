package render

import (
	"fmt"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// A condition may cost what it may in kpt, or in a large package this much for each resource.
const maxConditionCost, maxCostPerResource = 1_000_000, 100

// meter counts an expression's calls, and the size of what they make. The time of
// cel-go's own cost limit grows with the square of a list: 5 s for 50,000 resources.
type meter struct{ spent, limit int64 }

func (m *meter) decorate(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if call, ok := step.(interpreter.InterpretableCall); ok {
		return meteredCall{call, m}, nil
	}
	return step, nil
}

type meteredCall struct {
	interpreter.InterpretableCall
	*meter
}

func (c meteredCall) Eval(vars interpreter.Activation) ref.Val {
	return c.charge(c.InterpretableCall.Eval(vars))
}

func (c meteredCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return c.charge(c.InterpretableCall.Exec(frame))
}

func (c meteredCall) charge(result ref.Val) ref.Val {
	const bytesPerUnit = 10
	var items types.Int
	switch made := result.(type) {
	case types.String:
		c.spent += int64(len(made) / bytesPerUnit)
	case types.Bytes:
		c.spent += int64(len(made) / bytesPerUnit)
	case traits.Lister:
		// Two lists are joined without a copy, and map and filter join one for each item.
		if items, _ = made.Size().(types.Int); c.Function() != operators.Add {
			c.spent += int64(items)
		}
	}
	if c.spent++; max(c.spent, int64(items)) > c.limit {
		// This is how cel-go ends an evaluation. An error value could be absorbed by || or &&.
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: fmt.Sprintf("it costs more than the limit of %d", c.limit)})
	}
	return result
}
