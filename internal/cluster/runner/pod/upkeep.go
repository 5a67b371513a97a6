package pod

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/run/pool"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

const (
	sweepInterval = time.Second
	warmInterval  = 30 * time.Second
)

// group is the pods of one blueprint.
type group struct {
	*pool.Pool[*instance]
	workload workload
	// minWarm is zero unless the workload is the one that a FunctionConfig keeps warm.
	minWarm int
}

// CacheOptions limits a manager's cache to the namespace, and to the pods of all replicas.
func (o Options) CacheOptions() cache.Options {
	return cache.Options{
		DefaultNamespaces: map[string]cache.Config{o.Namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
		ByObject:          map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: labels.Set{managerLabel: runnerapi.Name}.AsSelector()}},
	}
}

// New adds an executor to a manager that has [Options.CacheOptions]. When the manager stops, the pods go too.
func New(mgr manager.Manager, options Options) (*Executor, error) {
	e := &Executor{
		Options: options, client: mgr.GetClient(), api: mgr.GetAPIReader(),
		lease:   &lease{Options: options, writer: mgr.GetClient(), reader: mgr.GetAPIReader()},
		changed: make(chan struct{}, 1), ready: make(chan struct{}),
		groups: map[string]*group{}, instances: map[string]*instance{},
	}
	registries := &registry.Client{CAFiles: options.RegistryCAs, PlainHTTP: options.PlainHTTP, Redirects: options.Redirects, Keychain: pullSecrets(e.templateSecrets)}
	if options.CloudLogins != nil {
		registries.Keychain = authn.NewMultiKeychain(registries.Keychain, options.CloudLogins)
	}
	e.images = newImages(registries, options.Allowed, options.TagTTL)
	if err := e.watchTemplates(mgr); err != nil {
		return nil, err
	}
	return e, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return e.run(ctx, mgr.GetCache()) }))
}

func (e *Executor) run(ctx context.Context, informers cache.Informers) error {
	for in := e.current(); in.configs == nil || in.pod == nil; in = e.current() {
		select {
		case <-e.changed:
		case <-ctx.Done():
			return nil
		}
	}
	if err := e.lease.renew(ctx); err != nil {
		return fmt.Errorf("cannot take a lease: %w", err)
	}
	if err := e.watchPods(ctx, informers); err != nil {
		return fmt.Errorf("cannot watch pods: %w", err)
	}
	close(e.ready)
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { e.lease.hold(ctx) })
	background.Go(func() { e.keepWarm(ctx) })
	for sweeps := time.Tick(sweepInterval); ; {
		select {
		case <-sweeps:
			e.sweep()
		case <-ctx.Done():
			return nil
		}
	}
}

func (e *Executor) watchPods(ctx context.Context, informers cache.Informers) error {
	informer, err := informers.GetInformer(ctx, &corev1.Pod{})
	if err != nil {
		return err
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { e.observe(pod.(*corev1.Pod)) },
		UpdateFunc: func(_, pod any) { e.observe(pod.(*corev1.Pod)) },
		DeleteFunc: func(pod any) {
			if name, err := toolscache.DeletionHandlingObjectToName(pod); err == nil {
				e.forget(name.Name)
			}
		},
	})
	if err == nil {
		toolscache.WaitForCacheSync(ctx.Done(), registration.HasSynced)
	}
	return err
}

// observe takes in a pod's state. One that is ours but unknown is from before a restart.
func (e *Executor) observe(pod *corev1.Pod) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if known := e.instances[pod.Name]; known != nil {
		known.observe(pod)
		return
	}
	ours := slices.ContainsFunc(pod.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == "Lease" && ref.Name == e.Replica })
	if !ours || pod.DeletionTimestamp != nil {
		return
	}
	var w workload
	err := json.Unmarshal([]byte(pod.Annotations[workloadAnnotation]), &w)
	found := e.track(pod.Name, w)
	found.observe(pod)
	if err == nil && e.images.allows(w.Repository) {
		if b, err := e.draw(e.inputs, w); err == nil && b.key == pod.Labels[poolLabel] {
			slog.Info("adopting a pod", "pod", pod.Name)
			e.groupFor(b).Adopt(func() (*instance, error) { return found.orStop(e.connect(found, b, pod)) })
			return
		}
	}
	found.Stop()
}

// track needs e.mu.
func (e *Executor) track(name string, w workload) *instance {
	i := newInstance(name, w, e.remove)
	e.instances[name] = i
	return i
}

func (e *Executor) forget(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if known := e.instances[name]; known != nil {
		known.vanish()
		delete(e.instances, name)
	}
}

// groupFor needs e.mu.
func (e *Executor) groupFor(b blueprint) *group {
	g := e.groups[b.key]
	if g == nil {
		g = &group{Pool: pool.New(b.settings, func() (*instance, error) { return e.start(b) }), workload: b.workload}
		e.groups[b.key] = g
	}
	return g
}

// refresh retires each group that the inputs would no longer make. It needs e.mu.
func (e *Executor) refresh() {
	for key, g := range e.groups {
		b, err := e.draw(e.inputs, g.workload)
		if err != nil || b.key != key {
			g.Retire()
			delete(e.groups, key)
			continue
		}
		b.settings.Min = g.minWarm
		g.Configure(b.settings)
	}
}

func (e *Executor) sweep() {
	e.mu.Lock()
	defer e.mu.Unlock()
	var total pool.Stats
	for key, g := range e.groups {
		g.Sweep()
		s := g.Stats()
		if s == (pool.Stats{}) && g.minWarm == 0 {
			g.Retire()
			delete(e.groups, key)
		}
		total = pool.Stats{Ready: total.Ready + s.Ready, Starting: total.Starting + s.Starting, Busy: total.Busy + s.Busy, Waiting: total.Waiting + s.Waiting}
	}
	record(total)
}

// keepWarm looks again from time to time, since a tag can move.
func (e *Executor) keepWarm(ctx context.Context) {
	for again := time.Tick(warmInterval); ; {
		e.trim(ctx)
		e.warm(ctx)
		select {
		case <-e.changed:
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

func (e *Executor) warm(ctx context.Context) {
	type wish struct {
		workload
		count int
	}
	var wishes []wish
	configs := e.current().configs
	for _, o := range configs.Objects() {
		if o.Spec.PodExecutor == nil || o.Spec.PodExecutor.MinWarm == 0 {
			continue
		}
		if w, err := e.workloadFor(ctx, warmRequest(configs, o)); err != nil {
			slog.Warn("cannot keep pods warm", "functionConfig", o.Name, "error", err)
		} else {
			wishes = append(wishes, wish{w, int(o.Spec.PodExecutor.MinWarm)})
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, g := range e.groups {
		g.minWarm = 0
	}
	for _, w := range wishes {
		if b, err := e.draw(e.inputs, w.workload); err == nil {
			g := e.groupFor(b)
			g.workload, g.minWarm = w.workload, w.count
		}
	}
	e.refresh()
}

// warmRequest asks for an object's first prefix and first tag.
func warmRequest(configs *functionconfig.Snapshot, o functionconfig.Object) executor.Request {
	ref := function.Reference{ID: o.ID(), Repository: configs.RepositoriesOf(o)[0]}
	if tags := o.Spec.PodExecutor.Tags; len(tags) > 0 && tags[0] != "*" {
		ref.Tag = function.Tag(tags[0])
	}
	return executor.Request{Function: ref, Protocol: o.Protocol()}
}
