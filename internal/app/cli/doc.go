package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/docs"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/function"
)

func (a *app) docCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doc [FUNCTION]",
		Short: "Show a builtin's config, with an example",
		Long:  `Show what a builtin does, its config and an example that runs as it is. With no argument, list the builtins.`,
		Example: `  fnpipe doc set-namespace
  fnpipe doc ghcr.io/kptdev/krm-functions-catalog/apply-setters:v0.2
  fnpipe doc go-templating`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(slices.Concat(builtinIDs(function.ProtocolKRM), builtinIDs(function.ProtocolComposition)), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.listDocs()
			}
			return a.printDoc(args[0])
		},
	}
}

func docPage(id string) (string, error) {
	page, err := docs.Builtins.ReadFile("builtins/" + id + ".txt")
	return string(page), err
}

func (a *app) listDocs() error {
	var rows [][]string
	for _, f := range builtin.Functions() {
		page, err := docPage(f.ID)
		if err != nil {
			return err
		}
		summary, _, _ := strings.Cut(page, "\n")
		rows = append(rows, []string{f.ID, summary})
	}
	slices.SortFunc(rows, slices.Compare)
	return writeTable(a.stdout, rows)
}

// printDoc takes an ID, also with a tag or as an image.
func (a *app) printDoc(name string) error {
	id, _, _ := strings.Cut(name, "@")
	id, _, _ = strings.Cut(id[strings.LastIndex(id, "/")+1:], ":")
	all := builtin.Functions()
	i := slices.IndexFunc(all, func(f builtin.Function) bool { return f.ID == id || f.ID == "function-"+id || f.ID == "kpt-"+id })
	if i < 0 {
		return fmt.Errorf(`there is no builtin %q; "fnpipe doc" lists them`, id)
	}
	page, err := docPage(all[i].ID)
	if err != nil {
		return err
	}
	releases := strings.Join(all[i].Releases, ", ")
	if count := len(all[i].Releases); count > 8 {
		releases = fmt.Sprintf("%d releases, %s to %s", count, all[i].Releases[0], all[i].Releases[count-1])
	}
	_, err = fmt.Fprintf(a.stdout, "%s (%s)\n\n%s", all[i].ID, releases, page)
	return err
}
