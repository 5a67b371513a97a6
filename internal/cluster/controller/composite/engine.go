// Package composite is the controller of composite resources (XRs). It decides when
// package xr makes a pass, and gives it a live cluster, read through informers.
package composite

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/executor/builtin/validator"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/cluster/configsync"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/plan"
)

// Options configure an [Engine].
type Options struct {
	Informers *watch.Pool
	Cluster   *watch.Cluster
	// Namespaces, unless it is empty, has the only namespaces whose XRs are reconciled.
	Namespaces []string
	// FunctionNamespace holds the FunctionConfigs.
	FunctionNamespace string
	// Runner runs the functions that are not built in. It may be nil.
	Runner executor.Executor
	// Modules gets the sources and dependencies of KCL steps. It may be nil.
	Modules module.Store
	// Workers is how many XRs of one kind are reconciled at once.
	Workers int
	Guard
}

// Guard has the settings that keep a mistake small.
type Guard struct {
	// DeletionGrace is how long a resource must stay undesired, where only what is observed or required has changed.
	DeletionGrace time.Duration
	// RolloutInterval is how long each stage of a rollout is watched, unless its Composition says.
	RolloutInterval time.Duration
	// MaxResources bounds what one XR composes.
	MaxResources int
}

// Engine runs a controller for each kind of composite resource.
type Engine struct {
	Options
	events    record.EventRecorder
	discovery rest.Interface
	live      client.Reader

	// planner is replaced when a FunctionConfig changes. configured is closed once there is one.
	planner    atomic.Pointer[plan.Planner]
	configured chan struct{}

	mu     sync.Mutex
	kinds  map[string]*kind // by the definition's name
	closed bool
}

// NewEngine adds an engine, which serves no kind yet, to a manager.
func NewEngine(mgr manager.Manager, options Options) (*Engine, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	e := &Engine{
		Options: options, discovery: discoverer.RESTClient(), configured: make(chan struct{}), kinds: map[string]*kind{},
		// The newer recorder folds events that differ only in their message into one.
		events: mgr.GetEventRecorderFor("fnpipe-controller"),
	}
	e.live = mgr.GetAPIReader()
	configs := configsync.Options{Component: configsync.Controller, Namespace: options.FunctionNamespace, Apply: e.configure}
	return e, errors.Join(configsync.Watch(mgr, configs), mgr.Add(manager.RunnableFunc(e.stopAtEnd)), metrics.Registry.Register(e))
}

func (e *Engine) configure(_ context.Context, configs *functionconfig.Snapshot) {
	planner := &plan.Planner{Executors: []executor.Executor{&builtin.Executor{Configs: configs, Modules: e.Modules, Isolate: true, Validator: validator.For}}}
	if e.Runner != nil {
		planner.Executors = append(planner.Executors, e.Runner)
	}
	if e.planner.Swap(planner) == nil {
		close(e.configured)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, k := range e.kinds {
		k.requeueKnown()
	}
}

// stopAtEnd keeps the manager, and so the lease, until no XR is being written.
func (e *Engine) stopAtEnd(ctx context.Context) error {
	<-ctx.Done()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	for _, k := range e.kinds {
		k.stop()
	}
	clear(e.kinds)
	return nil
}

// Serve makes sure that a definition's kind has a controller for that generation of
// it. It returns an error while the XRs cannot be watched, and calls recheck when
// that may have changed. Calls for one definition must not overlap.
func (e *Engine) Serve(ctx context.Context, definition *cluster.CompositeResourceDefinition, recheck func()) error {
	select {
	case <-e.configured:
	case <-ctx.Done():
		return ctx.Err()
	}
	e.mu.Lock()
	k := e.kinds[definition.Name]
	e.mu.Unlock()
	if k == nil || k.source.UID != definition.UID || k.source.Generation != definition.Generation {
		var err error
		if k, err = e.start(definition, recheck); err != nil {
			return err
		}
	}
	return k.watchAll(ctx)
}

// start replaces a kind's controller, but keeps the old one if the new one cannot start yet.
func (e *Engine) start(definition *cluster.CompositeResourceDefinition, recheck func()) (*kind, error) {
	k, err := newKind(e, definition, recheck)
	if err != nil {
		return nil, err
	}
	e.Stop(definition.Name)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, errors.New("the controller is shutting down")
	}
	if err := k.start(); err != nil {
		return nil, err
	}
	e.kinds[definition.Name] = k
	return k, nil
}

// Stop ends the controller of a definition, if it has one, and waits for its workers.
func (e *Engine) Stop(definition string) {
	e.mu.Lock()
	k := e.kinds[definition]
	delete(e.kinds, definition)
	e.mu.Unlock()
	if k != nil {
		k.stop()
	}
}
