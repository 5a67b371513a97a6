package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/console"
	"github.com/fnpipe/fnpipe/internal/frontend"
	"github.com/fnpipe/fnpipe/internal/tracing"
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
	flags.StringVar(&f.Cluster.Kubeconfig, "kubeconfig", "", "the kubeconfig `file` for --runner cluster")
	flags.StringVar(&f.Cluster.Context, "kube-context", "", "the kubeconfig's `context` for --runner cluster")
}

// traced runs a command within a span, if OpenTelemetry's variables name a collector.
func (a *app) traced(ctx context.Context, run func(context.Context) error) error {
	exporter := tracing.FromEnvironment("fnpipe", func(err error) {
		a.console.Printf("%s %s", a.console.Paint(console.Yellow, "warning:"), console.Plain(err.Error()))
	})
	defer exporter.Flush()
	ctx, end := tracing.Start(tracing.Continue(exporter.Attach(ctx), os.Getenv("TRACEPARENT")), tracing.Internal, "fnpipe")
	err := run(ctx)
	end(err)
	return err
}
