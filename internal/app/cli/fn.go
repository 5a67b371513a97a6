package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

// fnCommand has the commands of "kpt fn" under kpt's own names, so that a script needs only an alias.
func (a *app) fnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fn",
		Short:   `The commands of "kpt fn", for a script in which kpt is an alias of fnpipe`,
		Example: "  fnpipe fn render deploy/shop",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.renderCommand(), a.evalCommand(), a.sourceCommand(), a.sinkCommand(), a.fnDocCommand())
	return cmd
}

// fnDocCommand also takes the function as kpt does, by --image.
func (a *app) fnDocCommand() *cobra.Command {
	cmd := a.docCommand()
	image := cmd.Flags().StringP("image", "i", "", "the function's `image`, in place of the argument")
	show := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *image != "" && len(args) > 0 {
			return errors.New("give --image or an argument, not both")
		} else if *image != "" {
			args = []string{*image}
		}
		return show(cmd, args)
	}
	return cmd
}
