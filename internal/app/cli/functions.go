package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

func (a *app) functionsCommand() *cobra.Command {
	var (
		planner plannerFlags
		output  formatFlag
	)
	cmd := &cobra.Command{
		Use:   "functions [ID...]",
		Short: "List the built-in, configured and installed functions",
		Long: `List the functions that can run here without an image: their releases, executor
and origin, and how they were verified. Installed programs are checked for alteration.`,
		Example: `  fnpipe functions
  fnpipe functions apply-setters -o json`,
		RunE: func(_ *cobra.Command, ids []string) error { return a.functions(&planner, output, ids) },
	}
	planner.registerConfigs(cmd)
	output.register(cmd)
	return cmd
}

func (a *app) functions(planner *plannerFlags, output formatFlag, ids []string) error {
	listed, err := planner.Functions(a.console, ids)
	if err != nil {
		return err
	}
	rows := [][]string{{"FUNCTION", "RELEASE", "PROTOCOL", "EXECUTOR", "VERIFIED", "ORIGIN"}}
	for _, f := range listed {
		release := strings.Join(f.Releases, ", ")
		if len(f.Releases) > 2 && f.Origin == frontend.BuiltIn {
			release = fmt.Sprintf("%s to %s (%d)", f.Releases[0], f.Releases[len(f.Releases)-1], len(f.Releases))
		} else if len(f.Tags) > 0 {
			release += " (" + strings.Join(f.Tags, ", ") + ")"
		}
		if f.Outdated {
			f.Origin += " (changed since it was installed)"
		}
		if f.Problem != "" {
			f.Verified, f.Origin = "CANNOT RUN", f.Problem
		}
		rows = append(rows, []string{f.Function, release, cmp.Or(f.Protocol, "-"), f.Executor, f.Verified, f.Origin})
	}
	return output.print(a.stdout, map[string]any{"functions": listed}, rows)
}
