package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/project"
)

const repositoryUsage = "take the templates of a folder or git repository, as `URL[#REF]`"

func (a *app) createCommand() *cobra.Command {
	var o project.CreateOptions
	cmd := &cobra.Command{
		Use:     "create [DIR]",
		Aliases: []string{"init"},
		Short:   "Start a function from a template",
		Long: `Write a small project with a passing test. DIR must be new, or have only hidden files.

On a terminal it asks for what was left out. Elsewhere the language must be given,
the template is http, and the folder is the current one.`,
		Example: `  fnpipe create -l go hello
  fnpipe create -l python -t krm audit
  fnpipe create -l go -t metrics -r https://example.com/team/templates.git#v2 hello`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.Flags().Changed("path") {
				return errors.New("give the folder as DIR or with --path, not both")
			} else if len(args) > 0 {
				o.Dir = args[0]
			}
			return a.create(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.Language, "language", "l", "", "the function's `language`; see \"fnpipe templates\"")
	flags.StringVarP(&o.Template, "template", "t", "", "the `template`: http, cloudevents, krm, composition or REPOSITORY/TEMPLATE")
	flags.StringVarP(&o.Repository, "repository", "r", "", repositoryUsage)
	flags.StringVarP(&o.Dir, "path", "p", "", "the function's `folder`, in place of DIR")
	flags.StringVar(&o.Name, "name", "", "the function's `name` (default: that of the folder)")
	for name, choices := range map[string]func([]project.Template) []string{
		"language": languagesOf,
		"template": func(list []project.Template) []string { return templatesOf(list, cmp.Or(o.Language, "go")) },
	} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			list, _ := a.templates(cmd.Context(), "")
			return choices(list), cobra.ShellCompDirectiveNoFileComp
		}))
	}
	return cmd
}

func (a *app) create(ctx context.Context, o project.CreateOptions) error {
	config, err := frontend.ReadFuncConfig()
	if err != nil {
		return err
	}
	o.Language = cmp.Or(o.Language, config.Language)
	if prompt := a.prompter(); prompt != nil {
		if err := a.askCreateOptions(ctx, prompt, &o); err != nil {
			return err
		}
	}
	if o.Language == "" {
		return errors.New(`name a language with --language; "fnpipe templates" lists them`)
	}
	if err := useKeptRepository(&o); err != nil {
		return err
	}
	p, err := project.Create(ctx, o)
	if err != nil {
		return err
	}
	a.console.Printf("%s", console.Plain(fmt.Sprintf("created %s (%s, %s) in %s", p.Name, p.Runtime, p.Kind(), p.Dir)))
	return nil
}

func (a *app) askCreateOptions(ctx context.Context, prompt *prompter, o *project.CreateOptions) (err error) {
	if o.Language == "" || o.Template == "" {
		list, err := a.templates(ctx, o.Repository)
		if err == nil && o.Language == "" {
			o.Language, err = prompt.choose(ctx, "Language", languagesOf(list), "go")
		}
		names := templatesOf(list, o.Language)
		if err != nil || len(names) == 0 {
			return err // an unknown language is for Create to report
		}
		if o.Template == "" {
			if o.Template, err = prompt.choose(ctx, "Template", names, "http"); err != nil {
				return err
			}
		}
	}
	if o.Dir == "" {
		o.Dir, err = prompt.ask(ctx, "Folder", cmp.Or(o.Name, "."))
	}
	return err
}

func languagesOf(list []project.Template) (languages []string) {
	for _, t := range list {
		languages = append(languages, t.Language)
	}
	return slices.Compact(languages)
}

func templatesOf(list []project.Template, language string) (names []string) {
	for _, t := range list {
		if t.Language == language {
			names = append(names, t.Name)
		}
	}
	return names
}
