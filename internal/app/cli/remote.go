package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/remotestep"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/object/format"
)

func (a *app) remoteCommand() *cobra.Command {
	const example = "  fnpipe remote rbac | kubectl apply -n shop -f -"
	cmd := &cobra.Command{
		Use:     "remote",
		Short:   "Prepare a namespace for deploy --remote",
		Example: example,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "rbac [ACCOUNT]",
		Short:   "Print a ServiceAccount with the rights that a remote build needs to deploy",
		Example: example,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.printRoles(append(args, tekton.DefaultServiceAccount)[0])
		},
	}, &cobra.Command{
		Use:     "step NAME [ARGUMENT=VALUE...]",
		Short:   "Do one step of a remote build, in its pod",
		Example: "  fnpipe remote step fetch url=https://github.com/team/hello revision=main",
		Hidden:  true,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return remotestep.Run(cmd.Context(), args[0], args[1:], a.console)
		},
	})
	return cmd
}

func (a *app) printRoles(account string) error {
	if err := tekton.CheckName("ServiceAccount", account); err != nil {
		return err
	}
	for _, object := range tekton.Roles(account) {
		text, err := format.Encode(object)
		if err == nil {
			_, err = fmt.Fprintf(a.stdout, "---\n%s", text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
