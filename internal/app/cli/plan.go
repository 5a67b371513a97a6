package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

const subjectUsage = "[DIR... | DIR/... | XR COMPOSITION [FUNCTIONS]]"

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
  fnpipe plan deploy/...
  fnpipe plan --explain --prefer newest
  fnpipe plan xr.yaml composition.yaml functions.yaml -o json`,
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
	printSteps := func(runs []*packageRun) error {
		steps := []frontend.PlannedStep{}
		for _, p := range runs {
			if p.steps == nil && p.folder == "" {
				return nil // the one package was not read
			}
			steps = append(steps, p.steps...)
		}
		a.console.Idle()
		return f.output.print(a.stdout, map[string]any{"steps": steps}, planRows(steps))
	}
	return a.eachSubject(ctx, &f.planner, batch{command: "plan", quiet: true, finish: printSteps}, args, func(p *packageRun, s frontend.Subject) error {
		planner, err := p.shared.Planner(s)
		if err != nil {
			return err
		}
		planner.Thorough = f.explain
		p.console.Busy("planning")
		choices, err := planner.Plan(ctx, s.Steps)
		p.steps = frontend.PlannedSteps(choices, f.explain)
		for i := range p.steps {
			p.steps[i].Package = filepath.ToSlash(p.folder)
		}
		return err
	})
}

func planRows(steps []frontend.PlannedStep) [][]string {
	rows := [][]string{{"PACKAGE", "STEP", "FUNCTION", "VERSION", "EXECUTOR", "REASON"}}
	for _, s := range steps {
		reason := strings.Join(append([]string{s.Reason}, s.Notes...), "; ")
		rows = append(rows, []string{s.Package, cmp.Or(s.Name, s.Position), s.Function, cmp.Or(s.Version, "-"), cmp.Or(s.Executor, "-"), reason})
		for _, c := range s.Candidates {
			if c.Origin != "" {
				c.Reason += " (" + c.Origin + ")"
			}
			rows = append(rows, []string{"", "", "", cmp.Or(c.Version, "-"), c.Executor, c.Reason})
		}
	}
	if len(steps) == 0 || steps[0].Package == "" {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}
