// Package controller runs fnpipe's reconcilers in one manager.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/collection"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/composite"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/definition"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/installation"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/objects"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/image/module"
)

// Options configure the controller.
type Options struct {
	// Namespace holds the lease, and FunctionNamespace the FunctionConfigs.
	Namespace, FunctionNamespace string
	// WatchNamespaces, unless it is empty, has the only namespaces whose objects are reconciled.
	WatchNamespaces []string
	// Definitions selects the CompositeResourceDefinitions to serve.
	Definitions labels.Selector
	// Runner runs the functions that are not built in. It may be nil.
	Runner executor.Executor
	// Modules gets the sources and dependencies of KCL steps. It may be nil.
	Modules module.Store
	composite.Guard
	// Workers is how many composite resources of one kind are reconciled at once.
	Workers     int
	LeaderElect bool
	// ProtectCRDs has the API server refuse to delete the CRDs and the two namespaces while they are in use.
	ProtectCRDs bool
	// These are HOST:PORT, or "0" for none.
	MetricsAddress, HealthAddress, ProfileAddress string
}

// shared is what every reconciler may use.
type shared struct {
	Options
	mgr       manager.Manager
	informers *watch.Pool
	// local is the cluster that the controller runs in.
	local *watch.Cluster
}

// setUp adds every reconciler to the manager.
func (s shared) setUp() error {
	if s.ProtectCRDs {
		if err := installation.Protect(s.mgr, s.Namespace, s.FunctionNamespace); err != nil {
			return err
		}
	}
	targets := target.NewResolver(s.local)
	return errors.Join(
		// One Setup call for each package of reconcilers.
		definition.Setup(s.mgr, composite.Options{
			Informers: s.informers, Cluster: s.local, Namespaces: s.WatchNamespaces, Guard: s.Guard,
			FunctionNamespace: s.FunctionNamespace, Runner: s.Runner, Modules: s.Modules, Workers: s.Workers,
		}),
		objects.Setup(s.mgr, s.informers, targets, s.Namespace),
		collection.Setup(s.mgr, s.informers, targets),
	)
}

// Run reconciles until ctx ends, or returns an error if it loses its lease.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	config = rest.CopyConfig(config)
	// The API server's priority and fairness does the limiting.
	config.QPS, config.UserAgent = -1, "fnpipe-controller"
	mgr, err := newManager(config, options)
	if err != nil {
		return fmt.Errorf("cannot start (are the CRDs of config/crd installed?): %w", err)
	}
	local, err := watch.NewCluster(config)
	if err != nil {
		return err
	}
	s := shared{Options: options, mgr: mgr, informers: watch.NewPool(ctx), local: local}
	informers := prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "fnpipe_controller_informers", Help: "The shared informers that are running."},
		func() float64 { return float64(s.informers.Len()) })
	if err := errors.Join(s.setUp(), metrics.Registry.Register(informers), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("caches", s.isReady)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), cluster.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return manager.New(config, manager.Options{
		Scheme: scheme,
		Cache: cache.Options{
			DefaultNamespaces: namespaces(options.WatchNamespaces...),
			DefaultTransform:  cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&cluster.CompositeResourceDefinition{}: {Label: options.Definitions},
				&cluster.FunctionConfig{}:              {Namespaces: namespaces(options.FunctionNamespace)},
			},
		},
		Metrics:                 metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:  options.HealthAddress,
		PprofBindAddress:        options.ProfileAddress,
		LeaderElection:          options.LeaderElect,
		LeaderElectionID:        "fnpipe-controller",
		LeaderElectionNamespace: options.Namespace,
		// This is safe because the process ends when the manager does.
		LeaderElectionReleaseOnCancel: true,
	})
}

func namespaces(names ...string) map[string]cache.Config {
	if len(names) == 0 {
		return nil
	}
	set := map[string]cache.Config{}
	for _, name := range names {
		set[name] = cache.Config{}
	}
	return set
}

// isReady passes on a standby too, or a rolling update could never finish.
func (s shared) isReady(request *http.Request) error {
	ctx, cancel := context.WithTimeout(request.Context(), time.Second)
	defer cancel()
	if !s.mgr.GetCache().WaitForCacheSync(ctx) {
		return errors.New("the caches are not full yet")
	}
	err := installation.CheckCRDs(ctx, s.mgr.GetCache())
	if err != nil {
		s.mgr.GetLogger().Error(err, "not ready") // A probe's answer does not say why.
	}
	return err
}
