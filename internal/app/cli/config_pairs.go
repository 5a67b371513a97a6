package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/project"
)

func (a *app) envsCommand() *cobra.Command {
	add := addPairs(&cobra.Command{
		Short: "Add variables, or change their values",
		Long: `Add variables, or change their values.

A value is text, {{ env:NAME }} for a variable of the machine that runs or deploys the
function, or {{ secret:NAME:KEY }} or {{ configMap:NAME:KEY }}. With no name and no KEY,
every key of the Secret or ConfigMap becomes a variable.`,
		Example: `  fnpipe config envs add LEVEL=debug 'TOKEN={{ secret:api:token }}'
  fnpipe config envs add --value '{{ configMap:settings }}'`,
	}, func(p *project.Project, name, value string) { p.SetEnv(funcyaml.Env{Name: name, Value: value}) })
	remove := removePairs(&cobra.Command{
		Short: "Remove variables",
		Example: `  fnpipe config envs remove LEVEL
  fnpipe config envs remove '{{ configMap:settings }}'`,
	}, "variable", func(p *project.Project, name string) bool {
		return p.RemoveEnv(funcyaml.Env{Name: name, Value: name}) || p.RemoveEnv(funcyaml.Env{Value: name})
	})
	return a.settingCommand("envs", "variables", func(p *project.Project) (any, [][]string) {
		rows := [][]string{{"NAME", "VALUE"}}
		for _, env := range p.Run.Envs {
			rows = append(rows, []string{cmp.Or(env.Name, "*"), env.Value})
		}
		return append([]funcyaml.Env{}, p.Run.Envs...), rows
	}, add, remove)
}

func (a *app) labelsCommand() *cobra.Command {
	add := addPairs(&cobra.Command{
		Short:   "Add labels, or change their values",
		Example: `  fnpipe config labels add team=payments 'owner={{ env:USER }}'`,
	}, func(p *project.Project, key, value string) { p.SetLabel(funcyaml.Label{Key: key, Value: value}) })
	remove := removePairs(&cobra.Command{
		Short:   "Remove labels",
		Example: `  fnpipe config labels remove team`,
	}, "label", (*project.Project).RemoveLabel)
	return a.settingCommand("labels", "labels", func(p *project.Project) (any, [][]string) {
		rows := [][]string{{"KEY", "VALUE"}}
		for _, label := range p.Deploy.Labels {
			rows = append(rows, []string{label.Key, label.Value})
		}
		return append([]funcyaml.Label{}, p.Deploy.Labels...), rows
	}, add, remove)
}

func addPairs(cmd *cobra.Command, set func(p *project.Project, name, value string)) *cobra.Command {
	cmd.Use = "add [NAME=VALUE...]"
	name := cmd.Flags().String("name", "", "the `name`, in place of an argument")
	value := cmd.Flags().String("value", "", "the `value` that goes with --name")
	return editing(cmd, func(p *project.Project, args []string) error {
		if *name+*value != "" {
			set(p, *name, *value)
		} else if len(args) == 0 {
			return errors.New("give NAME=VALUE, or --name and --value")
		}
		for _, arg := range args {
			name, value, ok := strings.Cut(arg, "=")
			if !ok {
				return fmt.Errorf("want NAME=VALUE, not %q", arg)
			}
			set(p, name, value)
		}
		return nil
	})
}

func removePairs(cmd *cobra.Command, noun string, remove func(p *project.Project, name string) bool) *cobra.Command {
	cmd.Use, cmd.Aliases = "remove [NAME...]", []string{"rm"}
	named := cmd.Flags().StringArray("name", nil, "the `name`, in place of an argument")
	return editing(cmd, func(p *project.Project, names []string) error {
		if names = append(names, *named...); len(names) == 0 {
			return fmt.Errorf("name the %s to remove", noun)
		}
		for _, name := range names {
			if !remove(p, name) {
				return fmt.Errorf("%s has no %s %q", p.Name, noun, name)
			}
		}
		return nil
	})
}
