package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/internal/console"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/runnerapi"
	"github.com/fnpipe/fnpipe/internal/runnerforward"
	"github.com/fnpipe/fnpipe/internal/tracing"
)

// runnerFlags say which runner to use, if any.
type runnerFlags struct {
	address                                string
	authority, certificate, key, tokenFile string
	cluster                                kube.Options
}

func (f *runnerFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.address, "runner", "", "run images in the runner at `HOST:PORT`, or through the kubeconfig with cluster[/NAMESPACE] ($FNPIPE_RUNNER)")
	flags.StringVar(&f.authority, "runner-ca", "", "trust the runner's authority in this PEM `file`")
	flags.StringVar(&f.tokenFile, "runner-token-file", "", "call the runner with the ServiceAccount token in this `file`")
	flags.StringVar(&f.certificate, "runner-cert", "", "call the runner with the client certificate in this PEM `file`")
	flags.StringVar(&f.key, "runner-key", "", "the `file` with the key of --runner-cert, if that lacks it")
	flags.StringVar(&f.cluster.Kubeconfig, "kubeconfig", "", "the kubeconfig `file` for --runner cluster")
	flags.StringVar(&f.cluster.Context, "kube-context", "", "the kubeconfig's `context` for --runner cluster")
}

// withRunner puts the runner in place of the executors that run images on this machine:
// a step that was meant for a cluster must not quietly run here when that cannot be reached.
func (f *plannerFlags) withRunner(signatures oci.Signatures, local []executor.Executor) ([]executor.Executor, error) {
	address := cmp.Or(f.runner.address, os.Getenv("FNPIPE_RUNNER"))
	switch {
	case address == "":
		return local, nil
	case f.offline:
		return nil, errors.New("--offline forbids the network, so there can be no --runner or $FNPIPE_RUNNER")
	case f.container.given():
		return nil, errors.New("--mount, --env, --network and --as-current-user do not apply to a runner; use a FunctionConfig's templateOverrides")
	}
	options, err := f.runner.options(address)
	if err != nil {
		return nil, fmt.Errorf("--runner: %w", err)
	}
	options.Signatures = signatures
	runner, err := remote.NewRunner(options)
	if err != nil {
		return nil, fmt.Errorf("--runner: %w, or cluster[/NAMESPACE]", err)
	}
	runsImages := func(e executor.Executor) bool { return e.Name() == "sandbox" || e.Name() == "container" }
	return append(slices.DeleteFunc(local, runsImages), runner), nil
}

func (f *runnerFlags) options(address string) (remote.RunnerOptions, error) {
	if word, namespace, _ := strings.Cut(address, "/"); word == "cluster" {
		if f.authority+f.certificate+f.key+f.tokenFile != "" {
			return remote.RunnerOptions{}, errors.New("cluster takes its credentials from the kubeconfig; the other --runner flags are for an address")
		}
		cluster, err := kube.New(f.cluster)
		return runnerforward.Options(cluster, cmp.Or(namespace, runnerapi.DefaultNamespace)), err
	}
	options := remote.RunnerOptions{Address: address, TLS: remote.TLSFiles(f.authority, f.certificate, cmp.Or(f.key, f.certificate))}
	if f.tokenFile != "" {
		options.Token = remote.TokenFile(f.tokenFile)
	}
	_, err := options.TLS(context.Background())
	return options, err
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
