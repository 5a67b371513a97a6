package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Migration is the fate of one step.
type Migration struct {
	From, To plan.Step
	// Obstacle says why the step stays as it is. It is empty if the step was rewritten.
	Obstacle string
	// Dropped are the fields that the step has lost, since kpt refuses them.
	Dropped []string
}

// Migrate rewrites image and exec steps to function and tag wherever the planner
// finds the same function for both forms, and returns the changes to the Kptfiles.
func (p *Package) Migrate(ctx context.Context, planner *plan.Planner) ([]Migration, []resource.Change, error) {
	return p.rewriteSteps(ctx, func(step plan.Step, node *yamltree.Node) *Migration {
		if step.Function.IsID() || step.Function.Folder != "" {
			return nil
		}
		m := migrate(ctx, planner, step)
		if m.Obstacle == "" {
			rewrite(node, m.To.Function)
		}
		return &m
	})
}

// ManagedByKpt returns the first of the package's Kptfiles that [IsManagedByKpt], or "".
func (p *Package) ManagedByKpt() string {
	for _, dir := range p.Tree.Packages {
		if kptfile := p.nodes[dir].kptfile; IsManagedByKpt(kptfile) {
			return kptfile.File()
		}
	}
	return ""
}

// rewriteSteps lets a function edit each step, and say what became of it or return nil.
func (p *Package) rewriteSteps(ctx context.Context, edit func(plan.Step, *yamltree.Node) *Migration) (migrations []Migration, changes []resource.Change, err error) {
	var kptfiles []*resource.Resource
	for _, n := range p.order {
		kptfiles = append(kptfiles, n.kptfile)
		seen := map[string]int{}
		for _, step := range n.steps {
			list := step.listKey()
			if m := edit(step.Step, n.kptfile.Root.Edit("pipeline", list).EditItem(seen[list])); m != nil {
				migrations = append(migrations, *m)
			}
			seen[list]++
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
	case old.Offer != nil && byID.Offer != nil && old.Version() != byID.Version() && old.Offer.Origin == byID.Offer.Origin:
		return fmt.Sprintf("its tag means %s, but would mean %s by ID; give it an exact tag first", old.Version(), byID.Version())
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
		step.Lock = nil
		if i := slices.IndexFunc(migrations, func(m Migration) bool { return m.From == step && m.Obstacle == "" }); i >= 0 {
			step = migrations[i].To
		}
		if entry != nil && step.Lockable() && migrated.Entry(step) == nil {
			moved := *entry
			moved.Function = cmp.Or(step.Function.Repository, step.Function.ID)
			migrated.Add(moved)
		}
	}
	return migrated
}
