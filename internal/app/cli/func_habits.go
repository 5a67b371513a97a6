package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// funcVariables has the commands that Knative func has too, each with the flags that $FUNC_NAME
// stands in for. All also take $FUNC_PATH and $FUNC_VERBOSE. The variables of a build and of a
// cluster are read where the MCP server finds them too.
func funcVariables() map[string][]string {
	return map[string][]string{
		"create":     {"language", "template", "repository"},
		"templates":  {"json", "repository"},
		"repository": nil,
		"config":     {"output"},
		"run":        {"address", "build", "json", "start-timeout"},
		"invoke":     {"target", "format", "file", "data", "content-type", "request-type", "id", "source", "type", "extension", "insecure"},
		"build":      nil,
		"deploy":     {"domain", "service-account", "image-pull-secret"},
		"list":       {"output", "all-namespaces"},
		"describe":   {"output"},
		"logs":       {"name", "since"},
		"delete":     {"all"},
		"subscribe":  {"source", "filter"},
		"version":    {"output"},
	}
}

// keepFuncHabits gives those commands --verbose and their variables.
func (a *app) keepFuncHabits(root *cobra.Command) {
	variables := funcVariables()
	for _, cmd := range root.Commands() {
		if flags, shared := variables[cmd.Name()]; shared {
			a.bindVariables(cmd, append([]string{"verbose", "path"}, flags...))
		}
	}
}

func (a *app) bindVariables(cmd *cobra.Command, names []string) {
	for _, sub := range cmd.Commands() {
		a.bindVariables(sub, names)
	}
	flags, run := cmd.Flags(), cmd.RunE
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "name the variables that take effect, and show a reply's headers")
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return flags.Lookup(name) == nil })
	for _, name := range names {
		flags.Lookup(name).Usage += " ($" + variableOf(name) + ")"
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, name := range names {
			if err := a.applyVariable(cmd, name); err != nil {
				return err
			}
		}
		return run(cmd, args)
	}
}

func variableOf(flag string) string {
	return "FUNC_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// applyVariable yields to the flag, and to one that rules it out. The flag does not count as
// given afterwards, since a variable is set for every command, whether it fits or not.
func (a *app) applyVariable(cmd *cobra.Command, name string) error {
	rival := map[string]string{"data": "file", "file": "data", "all-namespaces": "namespace", "output": "json", "json": "output", "name": "path"}[name]
	flag, text := cmd.Flags().Lookup(name), os.Getenv(variableOf(name))
	if text == "" || flag.Changed || cmd.Flags().Changed(rival) {
		return nil
	}
	if err := flag.Value.Set(text); err != nil {
		return fmt.Errorf("$%s cannot be %q: %w", variableOf(name), text, err)
	}
	flag.Changed = name == "data" || name == "file" // which is how invoke tells that there is a body
	if a.verbose {
		a.console.Printf("note: --%s is taken from $%s", name, variableOf(name))
	}
	return nil
}
