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
			list, err := project.Templates(cmd.Context(), repository)
			if err != nil {
				return err
			}
			languages := languagesOf(list)
			list = slices.DeleteFunc(list, func(t project.Template) bool { return len(args) > 0 && t.Language != args[0] })
			if len(list) == 0 {
				return fmt.Errorf("there is no language %q: choose one of %s", args[0], strings.Join(languages, ", "))
			}
			rows := [][]string{{"LANGUAGE", "TEMPLATE", "KIND", "SUMMARY"}}
			for _, t := range list {
				rows = append(rows, []string{t.Language, t.Name, string(t.Kind), t.Summary})
			}
			return output.print(a.stdout, map[string]any{"templates": list}, rows)
		},
	}
	cmd.Flags().StringVarP(&repository, "repository", "r", "", repositoryUsage)
	output.register(cmd)
	return cmd
}
