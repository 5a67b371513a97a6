package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/internal/app/grants"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

func (a *app) rbacCommand() *cobra.Command {
	var (
		request grants.Request
		planner plannerFlags
	)
	cmd := &cobra.Command{
		Use:   "rbac PATH",
		Short: "Print the ClusterRole that the controller needs for a definition",
		Long: `Print the ClusterRole that fnpipe's controller needs for each definition in PATH.

It settles the Compositions in PATH with the XRs there, and grants the kinds that they
compose, require, or reach through Objects and collections. It warns of a kind that a
Composition names and no XR leads to. It needs no cluster.`,
		Example: `  fnpipe rbac examples/cronjob | kubectl apply -f -
  fnpipe rbac apis/ --with examples/ --with crds/`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(validation.IsDNS1123Label(request.Namespace)) > 0 {
				return fmt.Errorf("--controller-namespace: %q cannot be the name of a namespace", request.Namespace)
			}
			request.Path, request.Console = args[0], a.console
			request.NewPlanner = planner.Planners(a.console)
			roles, err := grants.Roles(cmd.Context(), request)
			if err != nil {
				return err
			}
			text, err := xrender.Print(roles)
			if err == nil {
				_, err = a.stdout.Write(text)
			}
			return err
		},
	}
	planner.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&request.More, "with", nil, "more XRs, CRDs, ClusterProviderConfigs and required resources, at `PATH`")
	flags.StringArrayVar(&request.Credentials, "function-credentials", nil, "the Secrets of the steps' credentials, at `PATH`")
	flags.StringVar(&request.Namespace, "controller-namespace", runnerapi.DefaultNamespace, "the `namespace` that the controller is installed in")
	return cmd
}
