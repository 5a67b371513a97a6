package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

func isRootKptfile(r *resource.Resource) bool { return r.File() == kpt.FileName }

// kptfileToSaveIn returns a copy of the root Kptfile, once it is sure that a render could run the step.
func (f *evalFlags) kptfileToSaveIn(tree *resource.Tree, config []*resource.Resource) (*resource.Resource, error) {
	switch i := slices.IndexFunc(tree.Resources, isRootKptfile); {
	case f.configFile != "" && (len(config) == 0 || config[0].Package != "."):
		return nil, errors.New("the --fn-config file must be a resource of the package itself")
	case i >= 0:
		return tree.Resources[i].Clone(), nil
	default:
		return tree.Kptfile(".")
	}
}

// savedFunction returns a step's function as the tree's Kptfile must have it: a folder's path starts from there.
func savedFunction(step render.Step, tree *resource.Tree) (string, error) {
	if step.Function.Folder == "" {
		return step.Spec.Function, nil
	}
	path, err := paths.Real(step.Function.Folder)
	if err == nil {
		path, err = filepath.Rel(tree.Dir, path)
	}
	if path = filepath.ToSlash(path); !function.IsFolderPath(path) {
		path = "./" + path
	}
	return path, err
}

// saveStep adds the step to the Kptfile among the resources, or else adds that Kptfile to them.
func (a *app) saveStep(step render.Step, imagePrefix string, kptfile *resource.Resource, resources []*resource.Resource) ([]*resource.Resource, error) {
	if i := slices.IndexFunc(resources, isRootKptfile); i >= 0 {
		kptfile = resources[i]
	} else {
		resources = append(resources, kptfile)
	}
	replaced, err := render.SaveStep(kptfile, step, imagePrefix)
	if err != nil {
		return nil, err
	}
	if replaced {
		a.console.Printf("%s replaces its earlier step in the Kptfile", step.Label())
	} else {
		a.console.Printf("%s is a new step in the Kptfile", step.Label())
	}
	return resources, nil
}

func (a *app) stepForKpt(ctx context.Context, f *plannerFlags, step render.Step, chosen plan.Choice) (render.Step, error) {
	planner, err := a.comparingPlanner(*f)
	if err != nil {
		return step, err
	}
	defer planner.Close()
	return render.ForKpt(ctx, planner, step, chosen)
}
