package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Migration is the fate of one image or exec step.
type Migration struct {
	From, To plan.Step
	// Obstacle says why the step stays as it is. It is empty if the step was rewritten.
	Obstacle string
}

// Migrate rewrites image and exec steps to function and tag wherever the planner
// finds the same function for both forms, and returns the changes to the Kptfiles.
func (p *Package) Migrate(ctx context.Context, planner *plan.Planner) (migrations []Migration, changes []resource.Change, err error) {
	var kptfiles []*resource.Resource
	for _, n := range p.order {
		kptfiles = append(kptfiles, n.kptfile)
		seen := map[string]int{}
		for _, step := range n.steps {
			list := step.listKey()
			index := seen[list]
			if seen[list]++; step.Function.IsID() {
				continue
			}
			m := migrate(ctx, planner, step.Step)
			if m.Obstacle == "" {
				rewrite(n.kptfile.Root.Edit("pipeline", list).EditItem(index), m.To.Function)
			}
			migrations = append(migrations, m)
		}
	}
	if err := context.Cause(ctx); err != nil {
		return nil, nil, err
	}
	changes, err = p.Tree.ChangesWithin(kptfiles)
	return migrations, changes, err
}

func migrate(ctx context.Context, planner *plan.Planner, step plan.Step) Migration {
	m := Migration{From: step, To: step}
	old := step.Function
	var err error
	if old.Exec != "" {
		if m.To.Function, err = function.ByID(old.Exec, ""); err != nil {
			m.Obstacle = `a function ID has no path or arguments; "fnpipe install" or a FunctionConfig can give the program an ID`
			return m
		}
	} else if m.To.Function, err = function.ByID(old.ID, string(old.Tag)); err != nil {
		m.Obstacle = err.Error()
		return m
	}
	if old.Digest != "" {
		m.Obstacle = `a tag cannot pin a digest; "fnpipe lock" can`
		return m
	}
	choices, _ := planner.Plan(ctx, []plan.Step{m.From, m.To}) // a step that cannot run here may still be rewritten
	m.Obstacle = difference(choices[0], choices[1])
	return m
}

// difference says how the step by ID would not mean what the old one does, or returns "".
func difference(old, byID plan.Choice) string {
	ref := old.Step.Function
	switch {
	case old.Offer != nil && byID.Offer != nil &&
		old.Executor == byID.Executor && old.Offer.Origin == byID.Offer.Origin && old.Version() == byID.Version():
		return ""
	case byID.Offer != nil:
		return fmt.Sprintf("the ID %s finds another function here (%s: %s)", byID.Step.Function.ID, byID.Executor, byID.Offer.Origin)
	case ref.Exec != "":
		return "the program is not on PATH here, so what its ID would find cannot be checked"
	case ref.Prefix() != function.KRMCatalog:
		return fmt.Sprintf("the ID %s means the image under %s; a FunctionConfig can give it this one", ref.ID, function.KRMCatalog)
	default:
		return ""
	}
}

func rewrite(step *yamltree.Node, ref function.Reference) {
	step.RenameKey("image", "function")
	step.RenameKey("exec", "function")
	step.SetString("function", ref.ID)
	switch {
	case ref.Tag == "":
		step.Delete("tag") // an exec step ignored it
	case step.Get("tag").Text() == "":
		step.Delete("tag")
		step.AddAfter("function", "tag", yamltree.String(string(ref.Tag)))
	}
}

// MigrateLock returns the lock for steps after their migrations, with the same releases.
func MigrateLock(lock *plan.Lock, steps []plan.Step, migrations []Migration) *plan.Lock {
	migrated := &plan.Lock{APIVersion: lock.APIVersion, Kind: lock.Kind}
	for _, step := range steps {
		entry := lock.Entry(step)
		if i := slices.IndexFunc(migrations, func(m Migration) bool { return m.From == step && m.Obstacle == "" }); i >= 0 {
			step = migrations[i].To
		}
		if entry != nil && migrated.Entry(step) == nil {
			moved := *entry
			if step.Function.IsID() {
				moved.Function = step.Function.ID
			}
			migrated.Add(moved)
		}
	}
	return migrated
}
