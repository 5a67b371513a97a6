package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/project"
)

func (a *app) templatesCommand() *cobra.Command {
	var (
		repository string
		output     formatFlag
		asFunc     bool
	)
	cmd := &cobra.Command{
		Use:     "templates [LANGUAGE]",
		Aliases: []string{"languages"},
		Short:   "List the languages, and the templates of each",
		Example: `  fnpipe templates
  fnpipe templates go -o json
  fnpipe templates -r https://example.com/team/templates.git`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			list, err := a.templates(cmd.Context(), repository)
			if err != nil {
				return err
			}
			languages := languagesOf(list)
			list = slices.DeleteFunc(list, func(t project.Template) bool { return len(args) > 0 && t.Language != args[0] })
			if len(list) == 0 {
				return fmt.Errorf("there is no language %q: choose one of %s", args[0], strings.Join(languages, ", "))
			}
			if asFunc {
				return writeJSON(a.stdout, namesAsFunc(list, cmd.CalledAs() == "languages", len(args) > 0))
			}
			rows := [][]string{{"LANGUAGE", "TEMPLATE", "KIND", "SUMMARY"}}
			for _, t := range list {
				rows = append(rows, []string{t.Language, t.Name, string(t.Kind), t.Summary})
			}
			return output.print(a.stdout, map[string]any{"templates": list}, rows)
		},
	}
	cmd.Flags().StringVarP(&repository, "repository", "r", "", repositoryUsage)
	cmd.Flags().BoolVar(&asFunc, "json", false, "print only the names, in the JSON of Knative func")
	output.register(cmd)
	exclusiveFlags(cmd, "json", "output")
	return cmd
}

func namesAsFunc(list []project.Template, onlyLanguages, oneLanguage bool) any {
	if onlyLanguages {
		return languagesOf(list)
	} else if oneLanguage {
		return templatesOf(list, list[0].Language)
	}
	names := map[string][]string{}
	for _, t := range list {
		names[t.Language] = append(names[t.Language], t.Name)
	}
	return names
}
