package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/lifecycle"
)

func (a *app) buildCommand() *cobra.Command {
	var (
		where projectFlags
		f     buildFlags
		push  bool
	)
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Build a function's image",
		Long: `Build a function's image, keep it in .func/image, and print its name and digest.

The default builder, host, uses the language's own tools and no container engine. The same
source gives the same digest, and is not built twice. The builder, registry and images
that are given are saved to func.yaml.`,
		Example: `  fnpipe build
  fnpipe build --registry ghcr.io/team --push --platform linux/amd64,linux/arm64
  fnpipe build --push --sign --key ~/keys/cosign.key`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := where.open()
			if err != nil {
				return err
			}
			pushing, err := f.switchOrVariable("push", push, "FUNC_PUSH")
			if err != nil {
				return err
			}
			options, err := a.buildOptions(&f, p, pushing != nil && *pushing)
			if err != nil {
				return err
			}
			built, err := lifecycle.Build(cmd.Context(), p, options)
			if err != nil {
				return err
			}
			if built.Skipped {
				a.console.Printf("nothing has changed since the last build")
			}
			_, err = fmt.Fprintln(a.stdout, cmp.Or(built.Pushed, built.Name+"@"+built.Digest.String()))
			return err
		},
	}
	where.register(cmd)
	f.register(cmd)
	f.push.register(cmd)
	cmd.Flags().BoolVarP(&push, "push", "u", false, "push the image to its registry ($FUNC_PUSH)")
	return cmd
}
