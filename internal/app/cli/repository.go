package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/project"
)

const builtInRepository = "default"

func (a *app) repositoryCommand() *cobra.Command {
	list := func(*cobra.Command, []string) error {
		names, err := frontend.Repositories().Names()
		if err != nil {
			return err
		}
		return writeTable(a.stdout, slices.Collect(slices.Chunk(append([]string{builtInRepository}, names...), 1)))
	}
	cmd := &cobra.Command{
		Use:     "repository",
		Aliases: []string{"repo", "repositories"},
		Short:   "Keep repositories of templates on this machine",
		Long: `Keep copies of repositories of templates, in the folder where Knative func keeps its own.
"fnpipe create -t NAME/TEMPLATE" then needs no URL and no network.`,
		Example: `  fnpipe repository add team https://example.com/team/templates.git#v2
  fnpipe create -l go -t team/metrics hello`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.AddCommand(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the repositories", Example: "  fnpipe repository list",
		Args: cobra.NoArgs, RunE: list,
	}, &cobra.Command{
		Use: "add NAME URL[#REF]", Short: "Copy a git repository or a folder", Example: "  fnpipe repository add team https://example.com/team/templates.git",
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return frontend.Repositories().Add(cmd.Context(), args[0], args[1])
		},
	}, &cobra.Command{
		Use: "rename OLD NEW", Aliases: []string{"mv"}, Short: "Give a repository another name", Example: "  fnpipe repository rename team shop",
		Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return frontend.Repositories().Rename(args[0], args[1]) },
	}, &cobra.Command{
		Use: "remove NAME", Aliases: []string{"rm"}, Short: "Delete a repository's copy", Example: "  fnpipe repository remove team",
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return frontend.Repositories().Remove(args[0]) },
	})
	return cmd
}

// templates lists those of one repository or, with none, the built-in ones and each kept repository's, as NAME/TEMPLATE.
func (a *app) templates(ctx context.Context, repository string) ([]project.Template, error) {
	list, err := project.Templates(ctx, repository)
	if repository != "" || err != nil {
		return list, err
	}
	kept := frontend.Repositories()
	names, err := kept.Names()
	for _, name := range names {
		dir, err := kept.Path(name)
		var more []project.Template
		if err == nil {
			more, err = project.Templates(ctx, dir)
		}
		if err != nil {
			a.console.Warnf("%v", err)
		}
		for _, t := range more {
			t.Name = name + "/" + t.Name
			list = append(list, t)
		}
	}
	slices.SortStableFunc(list, func(a, b project.Template) int { return strings.Compare(a.Language, b.Language) })
	return list, err
}

// useKeptRepository resolves a template that is called NAME/TEMPLATE.
func useKeptRepository(o *project.CreateOptions) (err error) {
	name, template, found := strings.Cut(o.Template, "/")
	if !found || o.Repository != "" {
		return nil
	}
	if o.Template = template; name == builtInRepository {
		return nil
	}
	if o.Repository, err = frontend.Repositories().Path(name); err != nil {
		return errors.Join(err, errors.New(`"fnpipe repository add" adds one`))
	}
	return nil
}
