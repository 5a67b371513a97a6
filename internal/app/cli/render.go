package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

type renderFlags struct {
	planner plannerFlags
	outputFlags
	status bool
}

func (a *app) renderCommand() *cobra.Command {
	var f renderFlags
	cmd := &cobra.Command{
		Use:   "render [DIR]",
		Short: "Run the pipelines of a package and its subpackages",
		Long: `Run the pipelines of a package and its subpackages, and edit its files in place.

Only changed values are rewritten. If a step fails, no file changes.`,
		Example: `  fnpipe render deploy/shop
  fnpipe render --diff
  fnpipe render -o unwrap | kubectl apply -f -`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.render(cmd.Context(), &f, dirArgument(args))
		},
	}
	f.planner.register(cmd)
	f.register(cmd)
	cmd.Flags().BoolVar(&f.status, "status", false, "record the outcome in the Kptfile's status, as kpt does")
	exclusiveFlags(cmd, "output", "status")
	return cmd
}

func (a *app) render(ctx context.Context, f *renderFlags, dir string) error {
	if err := f.prepare(); err != nil {
		return err
	}
	job := frontend.Render{
		Options: &f.planner.Options, Notes: a.notes(), Dir: dir, InPlace: f.inPlace(), Status: f.status,
		Planner: func(_ *render.Package, s frontend.Subject) (*plan.Planner, error) {
			return f.planner.Planner(a.console, s)
		},
		Observer: func(choices []plan.Choice) render.Observer { return a.newStepPrinter(choices) },
		Record:   f.saveResults,
		Deliver: func(tree *resource.Tree, changes []resource.Change) error {
			return a.deliver(ctx, f.previewFlags, tree, changes)
		},
	}
	if f.output != "" {
		job.Emit = func(tree *resource.Tree, resources []*resource.Resource) error {
			return a.emit(ctx, f.output, tree, resources)
		}
	}
	return job.Run(ctx)
}
