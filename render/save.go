package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// SaveStep adds a step to a Kptfile's pipeline. It replaces a step that has no name, and
// the same function and selectors, and reports whether it did.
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
		sameFunction := err == nil && (ref == step.Function && ref.Folder == "" || spec.Function != "" && spec.Function == step.Spec.Function)
		if !sameFunction || spec.Name != "" || !sameSelectors(spec.Selectors, step.Spec.Selectors) || !sameSelectors(spec.Exclude, step.Spec.Exclude) {
			continue
		}
		old := pipeline.Edit(key).EditItem(i)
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

func sameSelectors(a, b []kpt.Selector) bool {
	return slices.EqualFunc(a, b, func(x, y kpt.Selector) bool {
		return x.APIVersion == y.APIVersion && x.Kind == y.Kind && x.Name == y.Name && x.Namespace == y.Namespace &&
			maps.Equal(x.Labels, y.Labels) && maps.Equal(x.Annotations, y.Annotations)
	})
}

// ForKpt returns a step in a form that kpt reads, and that runs what was chosen for it.
func ForKpt(ctx context.Context, planner *plan.Planner, step Step, chosen plan.Choice) (Step, error) {
	if spec := step.Spec; spec.Prefer != "" || spec.Timeout != "" || spec.Resources != (kpt.Resources{}) {
		return step, errors.New("kpt refuses a step that has " + strings.Join(ownFields, ", "))
	}
	if step.script != "" {
		return step, errors.New(scriptFileObstacle)
	}
	if step.Function.Folder != "" {
		return step, errors.New(folderObstacle)
	}
	if !step.Function.IsID() {
		return step, nil
	}
	if step.Function.Tag == "" && function.Tag(chosen.Version()).Version() != nil {
		step.Function.Tag = function.Tag(chosen.Version()) // kpt would take latest, which may be another
	}
	m := toKpt(ctx, planner, step.Step)
	if m.Obstacle != "" {
		return step, errors.New(m.Obstacle)
	}
	step.Step, step.Spec.Function = m.To, ""
	step.Spec.Image, step.Spec.Exec, step.Spec.Tag = kptFields(m.To.Function)
	return step, nil
}
