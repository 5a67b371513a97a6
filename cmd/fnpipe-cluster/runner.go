package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin/kclprogram"
	"github.com/fnpipe/fnpipe/internal/cluster/runner"
	"github.com/fnpipe/fnpipe/internal/cluster/runner/cloudlogin"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/run/worker"
)

func runnerCommand() *cobra.Command {
	var o runner.Options
	var workerMemory worker.Budget
	var clouds []string
	cmd := &cobra.Command{
		Use:   "runner",
		Short: "Run functions for callers in and outside the cluster",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkRunner(o); err != nil {
				return err
			}
			if err := setUpWorkers(workerMemory); err != nil {
				return err
			}
			logins, err := cloudlogin.New(clouds)
			if err != nil {
				return fmt.Errorf("--cloud-identity: %w", err)
			}
			o.Pods.CloudLogins = logins
			cluster, err := config.GetConfig()
			if err != nil {
				return err
			}
			return runner.Serve(cmd.Context(), cluster, o)
		},
	}
	catalogs := slices.Concat(function.CatalogPrefixes(function.ProtocolKRM), function.CatalogPrefixes(function.ProtocolComposition), []string{kclprogram.DefaultRepository})
	flags, pods := cmd.Flags(), &o.Pods
	flags.SortFlags = false
	flags.StringVar(&o.Namespace, "namespace", runnerapi.DefaultNamespace, "the runner's own namespace")
	flags.StringVar(&pods.Namespace, "pod-namespace", "fnpipe-functions", "the namespace of function pods, their templates and the FunctionConfigs")
	flags.StringVar(&pods.Replica, "replica", os.Getenv("POD_NAME"), "this replica's unique name ($POD_NAME)")
	flags.StringVar(&o.Address, "address", fmt.Sprint(":", runnerapi.Port), "serve authenticated callers here")
	flags.StringVar(&o.PorchAddress, "porch-address", "", "also serve Porch's API here, with no TLS and no authentication")
	flags.StringVar(&o.PorchNamespace, "porch-namespace", "", "the namespace of Porch's FunctionConfigs (default --pod-namespace)")
	flags.StringVar(&o.MetricsAddress, "metrics-address", ":9464", "serve /metrics, /readyz and /healthz here")
	flags.StringVar(&o.TLSDir, "tls-dir", "", "serve with the tls.crt, tls.key and ca.crt in this `folder`")
	flags.StringVar(&o.ClientCA, "client-ca", "", "accept client certificates from the authorities in this `file`")
	flags.DurationVar(&o.DrainDelay, "drain-delay", 3*time.Second, "go on taking calls for this long after SIGTERM")
	flags.DurationVar(&o.DrainTimeout, "drain-timeout", 45*time.Second, "then wait this long for calls in progress")
	flags.BoolVar(&o.DefaultConfigs, "default-configs", true, "write a FunctionConfig for each builtin at the start")
	flags.StringVar(&o.FunctionsDir, "functions", "/functions", "the `folder` of a binaryExecutor's relative path")
	flags.Var(&workerMemory, "worker-memory", worker.BudgetUsage)
	flags.StringVar(&pods.DefaultPrefix, "default-image-prefix", function.KRMCatalog, "the prefix of a KRM image's name that has no \"/\"")
	flags.StringSliceVar(&pods.Allowed, "allow-registry", catalogs, "run only images and KCL modules under these `prefixes`, or any with \"*\"")
	flags.StringSliceVar(&pods.RegistryCAs, "registry-ca", nil, "trust the certificate authorities in this PEM `file`")
	flags.StringSliceVar(&pods.PlainHTTP, "insecure-registry", nil, "allow plain HTTP to this `host[:port]`")
	flags.StringSliceVar(&pods.Redirects, "registry-redirect", nil, "let a registry redirect to this private `ip[:port]`")
	flags.StringSliceVar(&clouds, "cloud-identity", nil, "read images with the pod's or node's identity in these `clouds`: aws, azure, google")
	flags.DurationVar(&pods.TagTTL, "tag-ttl", time.Minute, "ask the registry about a tag again after this long")
	flags.StringVar(&pods.WrapperImage, "wrapper-image", "", "the image of fnpipe-wrapper")
	flags.BoolVar(&pods.Services, "pod-services", false, "call each pod through a Service of its own, as a mesh may need")
	flags.DurationVar(&pods.Pool.TTL, "pod-ttl", 30*time.Minute, "the default timeToLive")
	flags.IntVar(&pods.Pool.Max, "max-pods", 4, "the default maxParallelExecutions")
	flags.IntVar(&pods.Pool.Preferred, "preferred-load", 2, "the default preferredMaxQueueLength")
	flags.IntVar(&pods.Pool.PerInstance, "pod-concurrency", 8, "the most calls that a replica makes to one pod at once")
	flags.IntVar(&pods.Pool.Queue, "queue-length", 256, "the most calls that wait for one pool")
	flags.DurationVar(&pods.StartTimeout, "pod-start-timeout", 4*time.Minute, "give up on a pod that has not answered in this long")
	flags.DurationVar(&pods.LeaseDuration, "lease-duration", time.Minute, "let other replicas collect this one's pods after this long a silence")
	return cmd
}

func checkRunner(o runner.Options) error {
	switch pool := o.Pods.Pool; {
	case o.Pods.WrapperImage == "" || o.Pods.Replica == "":
		return errors.New("give --wrapper-image, and --replica or $POD_NAME")
	case min(pool.Max, pool.Preferred, pool.PerInstance, pool.Queue) < 1:
		return errors.New("--max-pods, --preferred-load, --pod-concurrency and --queue-length must be at least 1")
	case min(o.Pods.LeaseDuration, o.Pods.StartTimeout) < time.Second:
		return errors.New("--lease-duration and --pod-start-timeout must be at least 1s")
	case o.PorchAddress == o.Address:
		return errors.New("--porch-address must differ from --address")
	case !filepath.IsAbs(o.FunctionsDir):
		return fmt.Errorf("--functions must be an absolute path, not %q", o.FunctionsDir)
	}
	for _, file := range o.Pods.RegistryCAs {
		if _, err := os.Stat(file); err != nil {
			return fmt.Errorf("--registry-ca: %w", err)
		}
	}
	return nil
}
