package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/console"
	"github.com/fnpipe/fnpipe/internal/frontend"
	"github.com/fnpipe/fnpipe/plan"
)

const subjectUsage = "[DIR | XR COMPOSITION [FUNCTIONS]]"

type planFlags struct {
	planner subjectFlags
	output  string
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
	cmd.Flags().StringVarP(&f.output, "output", "o", "table", "print a `table|json`")
	cmd.Flags().BoolVar(&f.explain, "explain", false, "list every candidate, and why it lost")
	f.planner.register(cmd)
	completeFlag(cmd, "output", "table", "json")
	return cmd
}

func (a *app) plan(ctx context.Context, f *planFlags, args []string) error {
	if f.output != "table" && f.output != "json" {
		hint := ""
		if len(args) > 1 {
			hint = "; the -o of compose is --observed-resources here"
		}
		return fmt.Errorf("--output must be table or json, not %q%s", f.output, hint)
	}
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
	if f.output == "json" {
		return errors.Join(planErr, writeJSON(a.stdout, map[string]any{"steps": steps}))
	}
	err = writePlanTable(a.stdout, steps)
	if slices.ContainsFunc(s.Steps, func(s plan.Step) bool { return s.Protocol == function.ProtocolKRM && !s.Function.IsID() }) {
		a.console.Printf("note: image and exec are deprecated in favour of function and tag; \"fnpipe migrate\" rewrites them")
	}
	return errors.Join(planErr, err)
}

func writePlanTable(w io.Writer, steps []frontend.PlannedStep) error {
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
	return writeTable(w, rows)
}

func writeTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(console.Plain(cell)), " ")
		}
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
