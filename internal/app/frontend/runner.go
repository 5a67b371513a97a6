package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/internal/delivery/runnerforward"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

// Runner says which runner to use, if any.
type Runner struct {
	Address                                string
	Authority, Certificate, Key, TokenFile string
	Cluster                                kube.Options
}

// withRunner puts the runner in place of the executors that run images on this machine:
// a step that was meant for a cluster must not quietly run here when that cannot be reached.
func (o *Options) withRunner(signatures oci.Signatures, local []executor.Executor) ([]executor.Executor, error) {
	address := cmp.Or(o.Runner.Address, os.Getenv("FNPIPE_RUNNER"))
	switch {
	case address == "":
		return local, nil
	case o.Offline:
		return nil, errors.New("--offline forbids the network, so there can be no --runner or $FNPIPE_RUNNER")
	case o.Container.Given():
		return nil, errors.New("--mount, --env, --network and --as-current-user do not apply to a runner; use a FunctionConfig's templateOverrides")
	}
	options, err := o.Runner.options(address)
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

func (r Runner) options(address string) (remote.RunnerOptions, error) {
	if word, namespace, _ := strings.Cut(address, "/"); word == "cluster" {
		if r.Authority+r.Certificate+r.Key+r.TokenFile != "" {
			return remote.RunnerOptions{}, errors.New("cluster takes its credentials from the kubeconfig; the other --runner flags are for an address")
		}
		cluster, err := kube.New(r.Cluster)
		return runnerforward.Options(cluster, cmp.Or(namespace, runnerapi.DefaultNamespace)), err
	}
	options := remote.RunnerOptions{Address: address, TLS: remote.TLSFiles(r.Authority, r.Certificate, cmp.Or(r.Key, r.Certificate))}
	if r.TokenFile != "" {
		options.Token = remote.TokenFile(r.TokenFile)
	}
	_, err := options.TLS(context.Background())
	return options, err
}
