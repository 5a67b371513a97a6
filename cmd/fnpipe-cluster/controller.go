package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/internal/cluster/controller"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/revision"
	"github.com/fnpipe/fnpipe/internal/image/modulecache"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/run/worker"
	"github.com/fnpipe/fnpipe/internal/xr"
)

type controllerFlags struct {
	controller.Options
	definitions, runner, runnerCredentials string
	registry                               registry.Client
	workerMemory                           worker.Budget
	mirrors                                []string
}

func controllerCommand() *cobra.Command {
	var f controllerFlags
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Reconcile composite resources, Objects and collections",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Namespace, "namespace", "fnpipe-system", "the `namespace` of the leader's lease")
	flags.StringVar(&f.FunctionNamespace, "function-namespace", "fnpipe-functions", "the `namespace` of the FunctionConfigs")
	flags.StringSliceVar(&f.WatchNamespaces, "watch-namespace", nil, "reconcile namespaced objects only in these `namespaces` (default all)")
	flags.StringVar(&f.definitions, "definition-selector", "", "serve only the CompositeResourceDefinitions that this label `selector` matches")
	flags.DurationVar(&f.DeletionGrace, "deletion-grace", xr.DefaultGrace, "how long a resource must stay undesired, where only what is observed or required has changed")
	flags.DurationVar(&f.RolloutInterval, "rollout-interval", revision.DefaultInterval, "how long to watch each stage of a rollout, unless its Composition says")
	flags.IntVar(&f.MaxResources, "max-resources", xr.DefaultMaxResources, "how many resources one composite resource may compose")
	flags.StringVar(&f.runner, "runner", "", "the runner's `HOST:PORT`; without it only builtins run")
	flags.StringVar(&f.runnerCredentials, "runner-credentials", remote.CredentialsDir, "the `folder` with the token and ca.crt for the runner")
	flags.StringSliceVar(&f.registry.CAFiles, "registry-ca", nil, "for KCL modules, trust the certificate authorities in this PEM `file`")
	flags.StringSliceVar(&f.registry.PlainHTTP, "insecure-registry", nil, "for KCL modules, allow plain HTTP to this `host[:port]`")
	flags.StringSliceVar(&f.mirrors, "registry-mirror", nil, "for KCL modules, look in a mirror first: `FROM=TO`")
	flags.IntVar(&f.Workers, "workers", 16, "how many composite resources of one kind and namespace to reconcile at once")
	flags.Var(&f.workerMemory, "worker-memory", worker.BudgetUsage)
	flags.BoolVar(&f.LeaderElect, "leader-elect", true, "reconcile only while holding the lease")
	flags.BoolVar(&f.ProtectCRDs, "protect-crds", true, "while there are definitions or Objects, have the API server refuse to delete the CRDs and the two namespaces")
	flags.StringVar(&f.MetricsAddress, "metrics-address", ":9464", "serve /metrics at this `address`, or 0 for nowhere")
	flags.StringVar(&f.HealthAddress, "health-address", ":8081", "serve /healthz and /readyz at this `address`, or 0 for nowhere")
	flags.StringVar(&f.ProfileAddress, "pprof-address", "0", "serve /debug/pprof at this `address`, or 0 for nowhere")
	return cmd
}

func (f *controllerFlags) run(ctx context.Context) (err error) {
	if f.Workers < 1 {
		return errors.New("--workers must be at least 1")
	}
	if f.MaxResources < 1 {
		return errors.New("--max-resources must be at least 1")
	}
	if f.DeletionGrace < 0 || f.RolloutInterval < 0 {
		return errors.New("--deletion-grace and --rollout-interval cannot be negative")
	}
	if f.Definitions, err = labels.Parse(f.definitions); err != nil {
		return fmt.Errorf("--definition-selector: %w", err)
	}
	for _, text := range f.mirrors {
		mirror, err := registry.ParseMirror(text)
		if err != nil {
			return fmt.Errorf("--registry-mirror: %w", err)
		}
		f.registry.Mirrors = append(f.registry.Mirrors, mirror)
	}
	modules := modulecache.ForServer(modulecache.DefaultDir(), &f.registry)
	modules.OnlyRegistries, f.Modules = true, modules
	if f.runner != "" {
		runner, err := remote.NewRunner(remote.RunnerOptions{
			Address: f.runner,
			TLS:     remote.TLSFiles(filepath.Join(f.runnerCredentials, "ca.crt"), "", ""),
			Token:   remote.TokenFile(filepath.Join(f.runnerCredentials, "token")),
		})
		if err != nil {
			return fmt.Errorf("--runner: %w", err)
		}
		defer runner.Close()
		f.Runner = runner
	}
	if err := setUpWorkers(f.workerMemory); err != nil {
		return err
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	return controller.Run(ctx, cluster, f.Options)
}
