package frontend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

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

func (o *Options) runner(address string, signatures oci.Signatures) (*remote.Runner, error) {
	switch {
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
	return runner, nil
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
