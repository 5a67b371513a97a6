package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/project"
)

func (a *app) configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "List and edit a function's variables, labels, volumes and git pipeline",
		Example: `  fnpipe config envs add LEVEL=debug
  fnpipe config labels
  fnpipe config volumes remove --mount-path /cache`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.envsCommand(), a.labelsCommand(), a.volumesCommand(), a.gitCommand())
	return cmd
}

// settingCommand returns the command that lists a setting, with "list" and the editing commands below it.
func (a *app) settingCommand(name, what string, table func(*project.Project) (any, [][]string), editors ...*cobra.Command) *cobra.Command {
	lister := func(use string) *cobra.Command {
		var (
			f      projectFlags
			output formatFlag
		)
		cmd := &cobra.Command{
			Use:     use,
			Short:   "List the function's " + what,
			Example: fmt.Sprintf("  fnpipe config %s -o json", name),
			Args:    cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				p, err := f.open()
				if err != nil {
					return err
				}
				list, rows := table(p)
				return output.print(a.stdout, map[string]any{name: list}, rows)
			},
		}
		f.register(cmd)
		output.register(cmd)
		return cmd
	}
	cmd := lister(name)
	cmd.Aliases = []string{strings.TrimSuffix(name, "s")}
	cmd.AddCommand(append(editors, lister("list"))...)
	return cmd
}

// editing makes cmd open the project, change it and save it.
func editing(cmd *cobra.Command, change func(p *project.Project, args []string) error) *cobra.Command {
	var f projectFlags
	f.register(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		p, err := f.open()
		if err != nil {
			return err
		}
		if err := change(p, args); err != nil {
			return err
		}
		return p.Save()
	}
	return cmd
}
