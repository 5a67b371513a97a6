package render

import (
	"fmt"

	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// SaveStep adds a step to a Kptfile's pipeline. It replaces a step that names the
// same function, and reports whether it did.
func SaveStep(kptfile *resource.Resource, step Step, imagePrefix string) (replaced bool, err error) {
	current, err := decodeKptfile(kptfile)
	if err != nil {
		return false, resource.AtFile(kptfile.File(), err)
	}
	key, specs := step.listKey(), current.Pipeline.Mutators
	if step.Validator {
		specs = current.Pipeline.Validators
	}
	node, err := yamltree.FromValue(step.Spec)
	if err != nil {
		return false, err
	}
	pipeline, err := kptfile.Root.EnsureMap("pipeline")
	if err != nil {
		return false, fmt.Errorf("%s: %w", kptfile.Position(), err)
	}
	for i, spec := range specs {
		ref, err := referenceOf(spec, imagePrefix)
		if err != nil || ref != step.Function && (spec.Function == "" || spec.Function != step.Spec.Function) {
			continue
		}
		old := pipeline.Edit(key).EditItem(i)
		if spec.Name != "" {
			node.SetString("name", spec.Name)
		}
		old.Replace(yamltree.Reconcile(old, node))
		return true, nil
	}
	if len(specs) == 0 {
		pipeline.Set(key, yamltree.List(node))
	} else {
		pipeline.Edit(key).Append(node)
	}
	return false, nil
}
