package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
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
	if f.inPlace() {
		release, err := frontend.Claim(ctx, a.console, dir)
		if err != nil {
			return err
		}
		defer release()
	}
	pkg, subject, err := f.planner.LoadPackage(ctx, a.console, dir)
	if err != nil {
		return errors.Join(err, f.saveResults(nil, err))
	}
	a.noteTree(pkg.Tree)
	planner, choices, err := a.planSubject(ctx, &f.planner, subject)
	if err != nil {
		return errors.Join(err, f.saveResults(nil, err))
	}
	defer planner.Close()

	outcome := pkg.Run(ctx, choices, a.newStepPrinter(choices))
	if err := errors.Join(context.Cause(ctx), f.saveResults(outcome.Reports, outcome.Err)); err != nil {
		return err
	}
	if outcome.Err != nil && !f.inPlace() {
		return outcome.Err
	}
	if f.output != "" {
		return a.emit(ctx, f.output, outcome.Resources)
	}
	changes, err := pkg.Changes(outcome, f.status)
	if err == nil && (outcome.Err == nil || len(changes) > 0) {
		err = a.deliver(ctx, f.previewFlags, pkg.Tree, changes)
	}
	return errors.Join(outcome.Err, err)
}
