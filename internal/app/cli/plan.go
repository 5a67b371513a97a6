package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

const subjectUsage = "[DIR | XR COMPOSITION [FUNCTIONS]]"

type planFlags struct {
	planner subjectFlags
	output  formatFlag
	explain bool
}

func (a *app) planCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan " + subjectUsage,
		Short: "Show which release of each step would run, and where",
		Long: `Show which release of each step's function would run, and where.

It runs no function, and sends nothing of the package anywhere.`,
		Example: `  fnpipe plan deploy/shop
  fnpipe plan --explain --prefer newest
  fnpipe plan xr.yaml composition.yaml functions.yaml -o json`,
		Args: cobra.MaximumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error { return a.plan(cmd.Context(), &f, args) },
	}
	f.output.register(cmd)
	cmd.Flags().BoolVar(&f.explain, "explain", false, "list every candidate, and why it lost")
	f.planner.register(cmd)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && invalid.GetFlag().Name == "output" && cmd.Flags().NArg() > 1 {
			return fmt.Errorf("%w; the -o of compose is --observed-resources here", err)
		}
		return seeHelp(cmd, err)
	})
	return cmd
}

func (a *app) plan(ctx context.Context, f *planFlags, args []string) error {
	s, err := a.subjectOf(ctx, &f.planner, args)
	if err != nil {
		return err
	}
	planner, err := f.planner.Planner(a.console, s)
	if err != nil {
		return err
	}
	defer planner.Close()
	planner.Thorough = f.explain
	a.console.Busy("planning")
	choices, planErr := planner.Plan(ctx, s.Steps)
	a.console.Idle()

	steps := frontend.PlannedSteps(choices, f.explain)
	err = f.output.print(a.stdout, map[string]any{"steps": steps}, planRows(steps))
	return errors.Join(planErr, err)
}

func planRows(steps []frontend.PlannedStep) [][]string {
	rows := [][]string{{"STEP", "FUNCTION", "VERSION", "EXECUTOR", "REASON"}}
	for _, s := range steps {
		reason := strings.Join(append([]string{s.Reason}, s.Notes...), "; ")
		rows = append(rows, []string{cmp.Or(s.Name, s.Position), s.Function, cmp.Or(s.Version, "-"), cmp.Or(s.Executor, "-"), reason})
		for _, c := range s.Candidates {
			if c.Origin != "" {
				c.Reason += " (" + c.Origin + ")"
			}
			rows = append(rows, []string{"", "", cmp.Or(c.Version, "-"), c.Executor, c.Reason})
		}
	}
	return rows
}
