package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func seeHelp(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
}

// explainArguments makes every command below parent say what it takes, when it is given
// something else. Cobra alone calls a stray folder an unknown command.
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		explainArguments(cmd)
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if err := check(cmd, args); err != nil {
					return argumentError(cmd, args, err)
				}
				return nil
			}
		}
	}
}

func argumentError(cmd *cobra.Command, args []string, err error) error {
	_, takes, _ := strings.Cut(cmd.Use, " ")
	switch {
	case takes != "" || len(args) == 0:
		return fmt.Errorf("%w; write \"%s %s\"", err, cmd.CommandPath(), takes)
	case cmd.HasSubCommands():
		var names []string
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				names = append(names, sub.Name())
			}
		}
		return fmt.Errorf("%s has no command %q: choose one of %s", cmd.Name(), args[0], strings.Join(names, ", "))
	case cmd.Flags().Lookup("path") != nil:
		return fmt.Errorf("%s takes no argument, but got %q; name a function's folder with --path", cmd.Name(), args[0])
	}
	return seeHelp(cmd, fmt.Errorf("%s takes no argument, but got %q", cmd.Name(), args[0]))
}

// exclusiveFlags refuses any two of these flags together, before cobra does so in its own words.
func exclusiveFlags(cmd *cobra.Command, names ...string) {
	cmd.MarkFlagsMutuallyExclusive(names...)
	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !cmd.Flags().Changed(name) })
		if len(given) > 1 {
			return fmt.Errorf("give --%s or --%s, not both", given[0], given[1])
		}
		if earlier != nil {
			return earlier(cmd, args)
		}
		return nil
	}
}

// exclusiveWith refuses one flag together with any of the others.
func exclusiveWith(cmd *cobra.Command, name string, others ...string) {
	for _, other := range others {
		exclusiveFlags(cmd, other, name)
	}
}

func completeDirs(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// completeFlag makes the shell offer these values for a flag that cmd has.
func completeFlag(cmd *cobra.Command, name string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func dirArgument(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}
