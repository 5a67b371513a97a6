package objects

import (
	"context"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

const (
	// costLimit is a tenth of what Kubernetes allows a validation rule. A query
	// runs at every change of its resource.
	costLimit = 100_000
	// maxComputedItems bounds the items of list and map literals that are not
	// constants. Nesting [x, x] doubles a value at no cost, and a comparison is
	// charged only after it has walked the result.
	maxComputedItems = 8
	bytesPerCost     = 10
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable("object", cel.DynType), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true))
})

// query is a compiled readiness expression, or the reason that it does not compile.
type query struct {
	text    string
	program cel.Program
	err     error
}

func compile(text string) *query {
	env, err := environment()
	if err != nil {
		return &query{text: text, err: err}
	}
	tree, issues := env.Compile(text)
	if issues.Err() != nil {
		return &query{text: text, err: issues.Err()}
	}
	if count := computedItems(tree); count > maxComputedItems {
		return &query{text: text, err: fmt.Errorf("its lists and maps have %d items that are not constants, and the limit is %d", count, maxComputedItems)}
	}
	program, err := env.Program(tree, cel.CostLimit(costLimit), cel.CostTracking(costBySize{}), cel.InterruptCheckFrequency(100))
	return &query{text: text, program: program, err: err}
}

func (q *query) holds(ctx context.Context, object map[string]any) (bool, error) {
	if q.err != nil {
		return false, q.err
	}
	value, _, err := q.program.ContextEval(ctx, map[string]any{"object": object})
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the result is a %s, not a bool", value.Type().TypeName())
	}
	return bool(holds), nil
}

func computedItems(tree *cel.Ast) (count int) {
	ast.PreOrderVisit(tree.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		var items []ast.Expr
		switch e.Kind() {
		case ast.ListKind:
			items = e.AsList().Elements()
		case ast.MapKind:
			for _, entry := range e.AsMap().Entries() {
				items = append(items, entry.AsMapEntry().Value())
			}
		}
		for _, item := range items {
			if len(items) > 1 && item.Kind() != ast.LiteralKind {
				count++
			}
		}
	}))
	return count
}

// costBySize charges for the data that an operator handles. CEL does that only when
// it knows the operands' types beforehand, and it knows none inside an object, so a
// string could be doubled for a cost of 1 until memory ran out.
type costBySize struct{}

func (costBySize) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	var cost uint64
	switch function {
	case operators.Add:
		// A comprehension appends to its list in place.
		if _, isList := result.(traits.Lister); isList {
			result = args[1]
		}
		cost = weigh(result, costLimit)
	case operators.Equals, operators.NotEquals:
		cost = weigh(args[0], weigh(args[1], costLimit))
	case operators.In:
		if _, isList := args[1].(traits.Lister); !isList {
			return nil
		}
		cost = weigh(args[1], costLimit)
	default:
		return nil
	}
	return &cost
}

// weigh returns the deep size of a value, and stops counting at the limit.
func weigh(value ref.Val, limit uint64) uint64 {
	weight := uint64(1)
	switch v := value.(type) {
	case types.String:
		weight += uint64(len(v)) / bytesPerCost
	case types.Bytes:
		weight += uint64(len(v)) / bytesPerCost
	case *types.Optional:
		if v.HasValue() {
			return weigh(v.GetValue(), limit)
		}
	case traits.Iterable:
		for items := v.Iterator(); weight < limit && items.HasNext() == types.True; {
			item := items.Next()
			if fields, isMap := v.(traits.Mapper); isMap {
				item = fields.Get(item)
			}
			weight += weigh(item, limit-weight)
		}
	}
	return min(weight, limit)
}
