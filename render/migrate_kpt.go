package render

import (
	"context"
	"fmt"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const folderObstacle = "kpt cannot run a function from its folder; push its image, and name that"

// MigrateToKpt undoes [Package.Migrate]: it rewrites each step to the fields that kpt reads.
func (p *Package) MigrateToKpt(ctx context.Context, planner *plan.Planner) ([]Migration, []resource.Change, error) {
	return p.rewriteSteps(ctx, func(step plan.Step, node *yamltree.Node) *Migration {
		m := Migration{From: step, To: step}
		if step.Origin != nil && step.Origin.Script != "" {
			m.Obstacle = scriptFileObstacle
			return &m
		}
		if step.Function.Folder != "" {
			m.Obstacle = folderObstacle
			return &m
		}
		if step.Function.IsID() {
			if m = toKpt(ctx, planner, step); m.Obstacle != "" {
				return &m
			}
			rewriteForKpt(node, m.To.Function)
		}
		for _, field := range ownFields {
			if node.Delete(field) {
				m.Dropped = append(m.Dropped, field)
			}
		}
		if m.To == step && m.Dropped == nil {
			return nil
		}
		return &m
	})
}

// toKpt finds the image or the program that means what a step's ID does.
func toKpt(ctx context.Context, planner *plan.Planner, step plan.Step) Migration {
	m := Migration{From: step, To: step}
	id, tag := step.Function.ID, string(step.Function.Tag)
	choices, _ := planner.Plan(ctx, []plan.Step{step}) // a step that cannot run here may still be rewritten
	images := []string{id}
	if offer := choices[0].Offer; offer != nil {
		if origin, err := function.ByImage(offer.Origin, "", function.KRMCatalog); err == nil {
			images = append(images, origin.Repository)
		}
	}
	var forms []function.Reference
	for _, image := range images {
		if ref, err := function.ByImage(image, tag, function.KRMCatalog); err == nil {
			forms = append(forms, ref)
		}
	}
	for _, m.To.Function = range append(forms, function.Reference{Exec: id}) {
		if other, _ := planner.Plan(ctx, []plan.Step{m.To}); difference(other[0], choices[0]) == "" {
			return m
		}
	}
	m.To = step
	m.Obstacle = fmt.Sprintf("no image or program on PATH is known to be the function %s; name its image", id)
	return m
}

// kptFields returns a reference as the fields of a step. Only a constraint needs tag, which older releases of kpt refuse.
func kptFields(ref function.Reference) (image, exec, tag string) {
	switch {
	case ref.Exec != "":
		return "", ref.Exec, ""
	case ref.Tag == "" || ref.Tag.IsConstraint():
		return ref.Repository, "", string(ref.Tag)
	default:
		return ref.Repository + ":" + string(ref.Tag), "", ""
	}
}

func rewriteForKpt(step *yamltree.Node, ref function.Reference) {
	image, exec, tag := kptFields(ref)
	key, value := "image", image
	if exec != "" {
		key, value = "exec", exec
	}
	step.RenameKey("function", key)
	step.SetString(key, value)
	if tag == "" {
		step.Delete("tag")
	}
}
