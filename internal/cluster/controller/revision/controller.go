// Package revision makes a CompositionRevision of each change to a Composition or to the
// releases of its functions, and rolls it out in stages by moving the XRs' compositionRevisionRef.
package revision

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/plan"
)

// DefaultInterval is how long a stage is watched, unless a flag or the Composition says otherwise.
const DefaultInterval = 10 * time.Second

const (
	fieldManager = "fnpipe.dev/rollout"
	workers      = 4
	// gather is how long the changes of XRs are collected, since each reconcile reads them all.
	gather = 250 * time.Millisecond
	// everyComposition is the key under which they are listed.
	everyComposition = ""
)

var haltedRollouts = prometheus.NewGaugeVec(prometheus.GaugeOpts{
	Name: "fnpipe_rollouts_halted", Help: "1 while a Composition's rollout is halted, or no revision can be made of it.",
}, []string{"composition"})

func init() { metrics.Registry.MustRegister(haltedRollouts) }

// Options configure a [Controller].
type Options struct {
	Informers *watch.Pool
	Cluster   *watch.Cluster
	Events    record.EventRecorder
	// Kind is that of the XRs, which Sources hold and Composites writes.
	Kind       schema.GroupVersionKind
	Definition *crossplane.Definition
	Sources    []watch.Source
	Composites dynamic.NamespaceableResourceInterface
	// Planner returns the current planner. Call [Controller.Refresh] when there is another.
	Planner  func() *plan.Planner
	Interval time.Duration
}

// Controller serves the Compositions of one kind of XR.
type Controller struct {
	Options
	queue   workqueue.TypedRateLimitingInterface[string]
	tracker *watch.Tracker[string]
	// memories holds a *memory for each Composition's name.
	memories sync.Map
}

// New returns a controller, which its caller must run.
func New(options Options) *Controller {
	c := &Controller{Options: options}
	c.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](gather, 30*time.Second))
	c.tracker = watch.NewTracker(options.Informers, c.wake)
	return c
}

// Refresh has every Composition looked at again.
func (c *Controller) Refresh() { c.queue.Add(everyComposition) }

// Run works until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for name, closed := c.queue.Get(); !closed; name, closed = c.queue.Get() {
				c.work(ctx, name)
				c.queue.Done(name)
			}
		})
	}
	c.Refresh()
	<-ctx.Done()
	c.queue.ShutDown()
	running.Wait()
	c.tracker.Close()
	for name := range c.memories.Range {
		haltedRollouts.DeleteLabelValues(name.(string))
	}
}

func (c *Controller) wake(name string, change watch.Change) {
	switch {
	case name == everyComposition && change.Old != nil && change.New != nil && IsFor(c.Kind, change.Old):
		// That Composition's own reconcile hears of it.
	case change.Source.Kind != c.Kind:
		c.queue.Add(name)
	case change.Old == nil || change.New == nil || memberOf(change.Old, c.Definition) != memberOf(change.New, c.Definition):
		c.queue.AddAfter(name, gather)
	}
}

func (c *Controller) work(ctx context.Context, name string) {
	ctx = log.IntoContext(ctx, log.Log.WithValues("controller", "revision", "composition", name))
	due, err := c.visit(ctx, name)
	switch {
	case ctx.Err() != nil:
	case err == nil:
		if c.queue.Forget(name); due > 0 {
			c.queue.AddAfter(name, due)
		}
	case isBehind(err):
		c.queue.AddRateLimited(name)
	default:
		log.FromContext(ctx).Error(err, "cannot revise or roll out")
		c.queue.AddRateLimited(name)
	}
}

func (c *Controller) visit(ctx context.Context, name string) (due time.Duration, err error) {
	reads := c.tracker.Begin(name)
	found, err := reads.List(ctx, ownSource(c.Cluster, crossplane.CompositionKind), watch.Query{Name: name, Match: func(o *unstructured.Unstructured) bool {
		return IsFor(c.Kind, o) && o.GetDeletionTimestamp() == nil
	}})
	if err == nil && name != everyComposition && len(found) == 0 {
		reads.End()
		c.tracker.Forget(name)
		c.memories.Delete(name)
		haltedRollouts.DeleteLabelValues(name)
		return 0, nil
	}
	defer reads.End()
	if name == everyComposition {
		for _, o := range found {
			c.queue.Add(o.GetName())
		}
	} else if err == nil {
		due, err = (&run{Controller: c, memory: c.recall(found[0]), reads: reads, composition: found[0]}).reconcile(ctx)
	}
	if err == nil {
		reads.Complete()
	}
	return due, err
}

func (c *Controller) recall(composition *unstructured.Unstructured) *memory {
	if known, ok := c.memories.Load(composition.GetName()); ok && known.(*memory).uid == string(composition.GetUID()) {
		return known.(*memory)
	}
	fresh := &memory{uid: string(composition.GetUID())}
	c.memories.Store(composition.GetName(), fresh)
	return fresh
}

func (c *Controller) resource(plural string) dynamic.ResourceInterface {
	return c.Cluster.Client.Resource(cluster.GroupVersion.WithResource(plural))
}
