package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/lifecycle"
)

// registerKubeconfig adds the flags that choose a cluster.
func registerKubeconfig(cmd *cobra.Command, file, context *string) {
	cmd.Flags().StringVar(file, "kubeconfig", "", "reach the cluster with this kubeconfig `file` ($KUBECONFIG)")
	cmd.Flags().StringVar(context, "kube-context", "", "use this `context` of the kubeconfig")
}

// clusterFlags say where functions are deployed.
type clusterFlags struct{ given lifecycle.Place }

func (f *clusterFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.given.Namespace, "namespace", "n", "", "the function's `namespace`; the default is func.yaml's, then the kubeconfig's ($FUNC_NAMESPACE)")
	registerKubeconfig(cmd, &f.given.Kubeconfig, &f.given.Context)
}

// registerRunner is for a command that calls the runner.
func (f *clusterFlags) registerRunner(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.given.RunnerNamespace, "runner-namespace", "", "the runner's own `namespace`; the default is fnpipe-system, or X-system for a function in X-functions")
}

func (f *clusterFlags) place() lifecycle.Place {
	place := f.given
	place.Namespace = cmp.Or(place.Namespace, os.Getenv("FUNC_NAMESPACE"))
	return place
}

// deployedFlags choose a deployed function: the one that is named, or else a project's.
type deployedFlags struct {
	cluster clusterFlags
	project projectFlags
}

func (f *deployedFlags) register(cmd *cobra.Command) {
	f.cluster.register(cmd)
	f.project.register(cmd)
	cmd.Args, cmd.ValidArgsFunction = cobra.MaximumNArgs(1), cobra.NoFileCompletions
}

func (f *deployedFlags) choose(cmd *cobra.Command, args []string) (place lifecycle.Place, name string, err error) {
	place = f.cluster.place()
	if len(args) > 0 {
		if cmd.Flags().Changed("path") {
			err = errors.New("give a function's name or --path, not both")
		}
		return place, args[0], err
	}
	p, err := f.project.open()
	if err != nil {
		return place, "", err
	}
	return place.Of(p), p.Name, nil
}
