package cli

import (
	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

// runnerFlags say which runner to use, if any.
type runnerFlags frontend.Runner

func (f *runnerFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Address, "runner", "", "run images in the runner at `HOST:PORT`, or through the kubeconfig with cluster[/NAMESPACE] ($FNPIPE_RUNNER)")
	flags.StringVar(&f.Authority, "runner-ca", "", "trust the runner's authority in this PEM `file`")
	flags.StringVar(&f.TokenFile, "runner-token-file", "", "call the runner with the ServiceAccount token in this `file`")
	flags.StringVar(&f.Certificate, "runner-cert", "", "call the runner with the client certificate in this PEM `file`")
	flags.StringVar(&f.Key, "runner-key", "", "the `file` with the key of --runner-cert, if that lacks it")
	registerKubeconfig(cmd, &f.Cluster.Kubeconfig, &f.Cluster.Context)
}
