package cli

import "github.com/spf13/cobra"

// fnCommand has the commands of "kpt fn" under kpt's own names, so that a script needs only an alias.
func (a *app) fnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fn",
		Short:   `The commands of "kpt fn", for a script in which kpt is an alias of fnpipe`,
		Example: "  fnpipe fn render deploy/shop",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.renderCommand(), a.evalCommand(), a.sourceCommand(), a.sinkCommand())
	return cmd
}
