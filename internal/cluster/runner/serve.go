package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/cluster/configsync"
	"github.com/fnpipe/fnpipe/internal/cluster/runner/pod"
	"github.com/fnpipe/fnpipe/internal/image/modulecache"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// Options are a runner's settings.
type Options struct {
	// Namespace is the runner's own. FunctionConfigs are in that of Pods.
	Namespace string
	// PorchAddress is empty unless the runner stands in for Porch's.
	Address, PorchAddress, MetricsAddress string
	PorchNamespace                        string
	// TLSDir holds tls.crt, tls.key and ca.crt to serve with, in place of the runner's own key.
	TLSDir string
	// ClientCA is a file of the authorities whose client certificates name a caller.
	ClientCA     string
	FunctionsDir string
	// DefaultConfigs writes a FunctionConfig for each builtin at the start.
	DefaultConfigs bool
	// DrainDelay is how long new calls are still taken after the signal to stop,
	// and DrainTimeout how long those in progress then have.
	DrainDelay, DrainTimeout time.Duration
	// Pods needs no Identity.
	Pods pod.Options
}

// Serve runs a runner until ctx ends, and then drains it.
func Serve(ctx context.Context, config *rest.Config, o Options) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(scheme), cluster.AddToScheme(scheme)); err != nil {
		return err
	}
	api, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	if o.Pods.Identity, err = loadIdentity(ctx, api, o.Namespace); err != nil {
		return err
	}
	serverTLS, err := o.serverTLS(o.Pods.Identity)
	if err := cmp.Or(err, o.publishAuthority(ctx, api, o.Pods.Identity)); err != nil {
		return err
	}
	if o.DefaultConfigs {
		if err := installDefaults(ctx, api, o.Pods.Namespace); err != nil {
			return err
		}
	}
	mgr, err := manager.New(config, manager.Options{Scheme: scheme, Cache: o.Pods.CacheOptions(), Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	engine, pods, err := o.assemble(mgr)
	if err != nil {
		return err
	}
	defer engine.Close()

	flush := tracing.Export("fnpipe-runner", func(err error) { slog.Warn(err.Error()) })
	defer flush()
	front := Front{engine, health.NewServer()}
	servers := map[string]*grpc.Server{o.Address: front.NewServer(serverTLS, newDoorkeeper(api, o.Namespace).admit)}
	if o.PorchAddress != "" {
		servers[o.PorchAddress] = front.NewPorchServer()
	}

	// The manager outlives ctx, since the calls that are draining need their pods watched.
	serving, fail := context.WithCancelCause(ctx)
	managing, stopManager := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	background.Go(func() { fail(mgr.Start(managing)) })
	err = o.listen(serving, fail, front.Health, servers, pods.Ready())
	stopManager()
	background.Wait()
	if err == nil && ctx.Err() == nil {
		err = fmt.Errorf("the runner stopped: %w", context.Cause(serving))
	}
	return err
}

func (o Options) assemble(mgr manager.Manager) (*Engine, *pod.Executor, error) {
	pods, err := pod.New(mgr, o.Pods)
	if err != nil {
		return nil, nil, err
	}
	engine := NewEngine(o.FunctionsDir, o.Pods.DefaultPrefix, pods)
	engine.isolate = true
	modules := modulecache.ForServer(modulecache.DefaultDir(), &registry.Client{CAFiles: o.Pods.RegistryCAs, PlainHTTP: o.Pods.PlainHTTP, Redirects: o.Pods.Redirects})
	modules.Permits, modules.OnlyRegistries, engine.modules = pods.Permits, true, modules
	return engine, pods, configsync.Watch(mgr, configsync.Options{
		Component: configsync.Runner, Namespace: o.Pods.Namespace, DefaultPrefix: o.Pods.DefaultPrefix,
		PorchNamespace: cmp.Or(o.PorchNamespace, o.Pods.Namespace), ReplacesPorch: o.PorchAddress != "",
		Apply: func(_ context.Context, configs *functionconfig.Snapshot) {
			engine.Configure(configs)
			pods.Configure(configs)
			slog.Info("applied the FunctionConfigs", "count", len(configs.Objects()))
		},
		Check: func(o functionconfig.Object) error { return errors.Join(engine.Check(o), pods.Check(o)) },
	})
}

// listen opens the gRPC ports only once ready is closed, so no call is answered from half a configuration.
func (o Options) listen(ctx context.Context, fail func(error), state *health.Server, servers map[string]*grpc.Server, ready <-chan struct{}) error {
	state.SetServingStatus("", grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	operations := &http.Server{Addr: o.MetricsAddress, Handler: operationsHandler(state), ReadHeaderTimeout: 10 * time.Second}
	go func() { fail(operations.ListenAndServe()) }()
	defer operations.Close()

	select {
	case <-ready:
		for address, server := range servers {
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			go func() { fail(server.Serve(listener)) }()
		}
		state.Resume()
		slog.Info("serving", "address", o.Address, "porchAddress", o.PorchAddress)
		<-ctx.Done()
		o.drain(state, servers)
	case <-ctx.Done():
	}
	return nil
}

func (o Options) drain(state *health.Server, servers map[string]*grpc.Server) {
	slog.Info("draining")
	state.Shutdown()
	time.Sleep(o.DrainDelay) // until the Service no longer sends callers here
	var stopping sync.WaitGroup
	for _, server := range servers {
		stopping.Go(func() {
			defer time.AfterFunc(o.DrainTimeout, server.Stop).Stop()
			server.GracefulStop()
		})
	}
	stopping.Wait()
}

func operationsHandler(state *health.Server) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if answer, _ := state.Check(r.Context(), &grpc_health_v1.HealthCheckRequest{}); answer.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
			http.Error(w, "starting or draining", http.StatusServiceUnavailable)
		}
	})
	return mux
}
