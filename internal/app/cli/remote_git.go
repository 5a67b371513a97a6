package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/lifecycle"
)

// gitFlags are shared by "config git set" and "config git remove". No secret is a flag's value.
type gitFlags struct {
	project    projectFlags
	cluster    clusterFlags
	options    lifecycle.GitOptions
	tokenStdin bool
	// given reports whether a part's flag was given.
	given func(part string) bool
}

// register names the parts as func does, with the verb config or delete.
func (f *gitFlags) register(cmd *cobra.Command, verb string) {
	f.project.register(cmd)
	f.cluster.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.options.Parts.Local, verb+"-local", false, "only the file in .tekton, and any other part that is named")
	flags.BoolVar(&f.options.Parts.Cluster, verb+"-cluster", false, "only the Repository and its Secrets, and any other part that is named")
	flags.BoolVar(&f.options.Parts.Webhook, verb+"-remote", false, "only the webhook, and any other part that is named")
	flags.StringVar(&f.options.Provider, "git-provider", "", "`github|gitlab`, where the host's name does not tell")
	flags.StringVar(&f.options.WebhookURL, "webhook-url", "", "the Pipelines-as-Code controller's public `URL`; the default is its installation's")
	flags.BoolVar(&f.tokenStdin, "token-stdin", false, "read the provider's token from standard input, not from $FNPIPE_GIT_TOKEN")
	f.given = func(part string) bool { return flags.Changed(verb + "-" + part) }
	completeFlag(cmd, "git-provider", "github", "gitlab")
}

func (a *app) gitOptions(f *gitFlags) (lifecycle.GitOptions, error) {
	options := f.options
	if all := (lifecycle.GitParts{Local: true, Cluster: true, Webhook: true}); options.Parts == (lifecycle.GitParts{}) {
		// A flag that is set to false takes its part away from the whole.
		rest := lifecycle.GitParts{Local: !f.given("local"), Cluster: !f.given("cluster"), Webhook: !f.given("remote")}
		if rest == options.Parts {
			return options, errors.New("the flags leave no part to work on")
		} else if rest != all {
			options.Parts = rest
		}
	}
	options.Place, options.Build.Log = f.cluster.place(), a.console
	options.Token, options.WebhookSecret = os.Getenv("FNPIPE_GIT_TOKEN"), os.Getenv("FNPIPE_WEBHOOK_SECRET")
	if f.tokenStdin {
		text, err := io.ReadAll(io.LimitReader(a.stdin, 1<<16))
		if options.Token = string(text); err != nil {
			return options, fmt.Errorf("--token-stdin: %w", err)
		}
	}
	if options.Token = strings.TrimSpace(options.Token); options.Token == "" && f.tokenStdin {
		return options, errors.New("--token-stdin found no token on standard input")
	}
	return options, nil
}

func (a *app) gitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "git",
		Short:   "Deploy the function at each push, with Pipelines-as-Code",
		Example: "  fnpipe config git set --git-url https://github.com/team/hello\n  fnpipe config git remove",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.gitSetCommand(), a.gitRemoveCommand())
	return cmd
}

func (a *app) gitSetCommand() *cobra.Command {
	var (
		f      gitFlags
		build  buildFlags
		remote remoteFlags
	)
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Set up the function's pipeline",
		Long: `Have each push to a branch build and deploy the function. This writes a PipelineRun to .tekton,
applies a Repository and its Secret, and adds a webhook at GitHub or GitLab. It can be repeated,
and should be after a change of the builder, the image or the registry.`,
		Example: `  gh auth token | fnpipe config git set --token-stdin --git-url https://github.com/team/hello --registry ghcr.io/team
  fnpipe config git set --config-local --builder pack`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := f.project.open()
			if err != nil {
				return err
			}
			if err := remote.edit(p); err != nil {
				return err
			}
			options, err := a.gitOptions(&f)
			if err != nil {
				return err
			}
			if options.Build, err = a.buildOptions(&build, p, true); err != nil {
				return err
			}
			if options.RemoteOptions, err = remote.options(options.DeployOptions); err != nil {
				return err
			}
			return lifecycle.SetGit(cmd.Context(), p, options)
		},
	}
	f.register(cmd, "config")
	build.register(cmd)
	remote.register(cmd)
	cobra.CheckErr(cmd.Flags().MarkHidden("force-build"))
	return cmd
}

func (a *app) gitRemoveCommand() *cobra.Command {
	var f gitFlags
	cmd := &cobra.Command{
		Use:     "remove",
		Short:   "Remove the function's pipeline, and leave the function running",
		Example: "  fnpipe config git remove\n  fnpipe config git remove --delete-local",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := f.project.open()
			if err != nil {
				return err
			}
			options, err := a.gitOptions(&f)
			if err != nil {
				return err
			}
			return lifecycle.RemoveGit(cmd.Context(), p, options)
		},
	}
	f.register(cmd, "delete")
	return cmd
}
