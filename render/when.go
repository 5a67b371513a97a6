package render

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/resource"
)

// conditionEnvironment has the libraries that kpt's has.
var conditionEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("resources", cel.ListType(cel.DynType)),
		cel.HomogeneousAggregateLiterals(), cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		ext.Strings(ext.StringsVersion(2)), ext.Sets(), ext.TwoVarComprehensions(), ext.Lists(ext.ListsVersion(3)))
})

// condition is a step's when.
type condition struct {
	env     *cel.Env
	checked *cel.Ast
}

// compileCondition returns nil for a step that has none.
func compileCondition(expression string) (*condition, error) {
	if expression == "" {
		return nil, nil
	}
	env, err := conditionEnvironment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("at character %d: %s", max(first.Location.Column(), 0)+1, first.Message)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it must give true or false, not %s", result)
	}
	return &condition{env, checked}, nil
}

// isDue reports whether the step's when holds of the resources that it selects.
func (s Step) isDue(ctx context.Context, resources []*resource.Resource) (bool, error) {
	if s.when == nil {
		return true, nil
	}
	var selected []*conditionItem
	for _, r := range resources {
		if s.selects(r) {
			selected = append(selected, &conditionItem{resource: r})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.Limits.Timeout, function.DefaultTimeout))
	defer cancel()
	cost := &meter{limit: max(maxConditionCost, maxCostPerResource*int64(len(selected)))}
	program, err := s.when.env.Program(s.when.checked, cel.CustomDecoratorV2(cost.decorate), cel.InterruptCheckFrequency(100))
	if err != nil {
		return false, fmt.Errorf("when: %w", err)
	}
	result, _, err := program.ContextEval(ctx, map[string]any{"resources": types.NewDynamicList(itemAdapter{}, selected)})
	if err != nil {
		return false, fmt.Errorf("when: %w", err)
	}
	due, ok := result.Value().(bool)
	if !ok {
		return false, fmt.Errorf("when: it must give true or false, not %s", result.Type().TypeName())
	}
	return due, nil
}

// conditionItem is a resource that is converted when the expression first reaches it.
type conditionItem struct {
	resource *resource.Resource
	value    ref.Val
}

type itemAdapter struct{}

func (itemAdapter) NativeToValue(native any) ref.Val {
	item, ok := native.(*conditionItem)
	if !ok {
		return types.DefaultTypeAdapter.NativeToValue(native)
	}
	if item.value == nil {
		item.value = types.DefaultTypeAdapter.NativeToValue(conditionData(item.resource))
	}
	return item.value
}

// conditionData is a resource as a function sees it. As in kpt, each part of its identity is there, if only as "".
func conditionData(r *resource.Resource) map[string]any {
	data, _ := r.Annotated(r.Path).Value().(map[string]any)
	metadata, ok := data["metadata"].(map[string]any)
	if !ok {
		metadata = map[string]any{}
	}
	metadata["name"], metadata["namespace"] = r.Name(), r.Namespace()
	data["apiVersion"], data["kind"], data["metadata"] = r.APIVersion(), r.Kind(), metadata
	return data
}
