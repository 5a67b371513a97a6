package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/lifecycle"
)

func (a *app) listCommand() *cobra.Command {
	var (
		cluster clusterFlags
		output  formatFlag
		all     bool
	)
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the deployed functions",
		Long: `List the functions that fnpipe or Knative func has deployed in a namespace. With
none named, that is the kubeconfig's, and fnpipe-functions for the runner's functions.`,
		Example: `  fnpipe list
  fnpipe list --all-namespaces -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listed, err := lifecycle.List(cmd.Context(), lifecycle.ListOptions{Place: cluster.place(), AllNamespaces: all, Progress: a.console})
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "NAMESPACE", "RUNTIME", "DEPLOYER", "READY", "URL"}}
			for _, s := range listed {
				rows = append(rows, []string{s.Name, s.Namespace, cmp.Or(s.Runtime, "-"), s.Deployer, readiness(s.Ready), cmp.Or(s.URL, "-")})
			}
			return output.print(a.stdout, map[string]any{"functions": listed}, rows)
		},
	}
	cluster.register(cmd)
	output.registerAsFunc(cmd)
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "list those of every namespace")
	exclusiveFlags(cmd, "all-namespaces", "namespace")
	return cmd
}

func readiness(ready bool) string {
	if ready {
		return "yes"
	}
	return "no"
}

func pairs(values map[string]string) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		all = append(all, key+"="+values[key])
	}
	return strings.Join(all, ", ")
}

func (a *app) describeCommand() *cobra.Command {
	var (
		f      deployedFlags
		output formatFlag
	)
	cmd := &cobra.Command{
		Use:     "describe [NAME]",
		Aliases: []string{"info", "desc"},
		Short:   "Show a deployed function, and why it is not ready",
		Example: `  fnpipe describe
  fnpipe describe hello --namespace shop -o yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			place, name, err := f.choose(cmd, args)
			if err != nil {
				return err
			}
			s, err := lifecycle.Describe(cmd.Context(), place, name)
			if err != nil {
				return err
			}
			if output.name != "url" {
				return output.print(a.stdout, s, description(s))
			} else if s.URL == "" {
				return fmt.Errorf("%s has no URL", s.Name)
			}
			return writeTable(a.stdout, [][]string{{s.URL}})
		},
	}
	f.register(cmd)
	output.registerAsFunc(cmd, "url")
	return cmd
}

func description(s deploy.Status) [][]string {
	rows := slices.DeleteFunc([][]string{
		{"Name:", s.Name}, {"Namespace:", s.Namespace}, {"Runtime:", s.Runtime}, {"Kind:", string(s.Kind)}, {"Deployer:", s.Deployer},
		{"Image:", s.Image}, {"URL:", s.URL}, {"Labels:", pairs(s.Labels)}, {"Ready:", readiness(s.Ready)},
	}, func(row []string) bool { return row[1] == "" })
	title := "Reason:"
	for line := range strings.Lines(s.Reason) {
		rows, title = append(rows, []string{title, line}), ""
	}
	for _, sub := range s.Subscriptions {
		rows = append(rows, []string{"Subscription:", fmt.Sprintf("%s from %s (Trigger %s, ready: %s)", cmp.Or(pairs(sub.Filters), "every event"), sub.Source, sub.Trigger, readiness(sub.Ready))})
	}
	return rows
}

func (a *app) logsCommand() *cobra.Command {
	var (
		f       deployedFlags
		options deploy.LogOptions
		named   string
	)
	cmd := &cobra.Command{
		Use:   "logs [NAME]",
		Short: "Print a deployed function's logs",
		Long: `Print what a deployed function's pods have printed. With several pods, or with --follow,
each line starts with its pod's name. A function that is scaled to zero has no logs.`,
		Example: `  fnpipe logs --follow
  fnpipe logs hello --namespace shop --since 10m`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Since < 0 || options.Tail < 0 {
				return errors.New("--since and --tail cannot be negative")
			}
			if len(args) > 0 && cmd.Flags().Changed("name") {
				return errors.New("give the function's name once")
			} else if len(args) == 0 && named != "" {
				args = []string{named}
			}
			place, name, err := f.choose(cmd, args)
			if err != nil {
				return err
			}
			return lifecycle.Logs(cmd.Context(), place, name, options, a.stdout)
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&named, "name", "", "the function's `name`, in place of the argument")
	cmd.Flags().BoolVarP(&options.Follow, "follow", "f", false, "go on, with new pods too, until interrupted")
	cmd.Flags().DurationVar(&options.Since, "since", 0, "print only what is newer than this")
	cmd.Flags().IntVar(&options.Tail, "tail", 0, "print only this many last `lines` of each pod")
	return cmd
}

func (a *app) deleteCommand() *cobra.Command {
	var (
		f      deployedFlags
		output formatFlag
		all    bool
	)
	cmd := &cobra.Command{
		Use:     "delete [NAME]",
		Aliases: []string{"rm"},
		Short:   "Remove a deployed function",
		Long: `Remove a deployed function and its Triggers from the cluster. Its source and its image stay.
A function that a Composition in the cluster uses is refused.`,
		Example: `  fnpipe delete
  fnpipe delete hello --namespace shop --all`,
		RunE: func(cmd *cobra.Command, args []string) error {
			args, word := cutSwitchWord(cmd, args)
			all = all && word != "false"
			place, name, err := f.choose(cmd, args)
			if err != nil {
				return err
			}
			s, err := lifecycle.Delete(cmd.Context(), place, name)
			if err != nil {
				return err
			}
			a.console.Printf("deleted %s from the namespace %s (%s)", s.Name, s.Namespace, s.Deployer)
			if all {
				var options lifecycle.GitOptions
				options.Cluster, options.Namespace, options.Build.Log = place.Cluster, s.Namespace, a.console
				if err := lifecycle.RemovePipelines(cmd.Context(), s.Name, options); err != nil {
					return fmt.Errorf(`cannot remove the pipeline of %s, for which "fnpipe config git remove" has more options: %w`, s.Name, err)
				}
			}
			return output.print(a.stdout, s, nil)
		},
	}
	f.register(cmd)
	output.registerAsFunc(cmd)
	cmd.Flags().BoolVarP(&all, "all", "a", false, "also remove this function's git pipeline, so that no push deploys it again")
	oneName := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		args, _ = cutSwitchWord(cmd, args)
		return oneName(cmd, args)
	}
	return cmd
}

// cutSwitchWord takes out the word of func's "--all true" or "--all false", which is no function's name.
func cutSwitchWord(cmd *cobra.Command, args []string) (rest []string, word string) {
	i := slices.IndexFunc(args, func(arg string) bool { return arg == "true" || arg == "false" })
	if i < 0 || !cmd.Flags().Changed("all") {
		return args, ""
	}
	return slices.Delete(slices.Clone(args), i, i+1), args[i]
}
