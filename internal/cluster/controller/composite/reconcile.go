package composite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/object"
)

// minTTL keeps a function from making its XR spin.
const minTTL = time.Second

// errStale ends a pass when what it read has changed. That change starts the next.
var errStale = errors.New("the pass is out of date")

// memory is what one XR's passes tell the next. Losing it costs only writes that change nothing.
type memory struct {
	damper damper
	history
}

type history struct {
	uid     types.UID
	started bool
	// version is the XR's resourceVersion after our last write to it.
	version string
	status  receipt
	applied map[object.Identity]receipt // by unversioned identity
	// announced are the last pass's events, which the next does not repeat.
	announced []compose.Event
}

// pass is one reconcile of one XR.
type pass struct {
	*kind
	*memory
	reads *watch.Pass
	// mappings holds a *meta.RESTMapping for each schema.GroupVersionKind, since the mapper is slow.
	mappings sync.Map
	// xr is the XR as it is stored, and seen is what the functions get.
	xr   *unstructured.Unstructured
	seen *structpb.Struct
	// existing is what the XR's references lead to.
	existing []existing
	report   report
	redactor compose.Redactor
}

// Reconcile makes one pass over an XR.
func (k *kind) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	stored, _ := k.memories.LoadOrStore(request, &memory{})
	p := &pass{kind: k, memory: stored.(*memory), reads: k.reads.Begin(request)}
	err := p.load(ctx, request)
	if err == nil && p.xr == nil {
		p.reads.End()
		k.reads.Forget(request)
		k.memories.Delete(request)
		return reconcile.Result{}, nil
	}
	defer p.reads.End()
	if err == nil {
		err = p.redactor.Error(p.finish(ctx, p.act(ctx)))
	}
	if errors.Is(err, errStale) || ctx.Err() != nil {
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	p.reads.Complete()
	return reconcile.Result{RequeueAfter: p.report.requeue}, nil
}

func (p *pass) load(ctx context.Context, request reconcile.Request) error {
	source := p.sourceOf(p.gvk, request.Namespace)
	// All the XRs of a kind share the informer that lists them.
	if len(p.Namespaces) == 0 {
		source.Namespace = ""
	}
	query := watch.Query{Name: request.Name, Namespace: request.Namespace}
	found, err := p.reads.List(ctx, source, query)
	if len(found) == 0 {
		return err
	}
	if p.xr = found[0]; p.xr.GetUID() != p.uid {
		p.history = history{uid: p.xr.GetUID(), applied: map[object.Identity]receipt{}}
	}
	if lags(p.xr, p.version) {
		return errStale
	}
	return nil
}

func (p *pass) act(ctx context.Context) error {
	switch {
	case p.xr.GetAnnotations()[crossplane.PausedAnnotation] == "true":
		p.report.paused = true
		return nil
	case p.xr.GetDeletionTimestamp() != nil:
		return p.finalize(ctx)
	default:
		return p.compose(ctx)
	}
}

// compose writes nothing until the whole pipeline has run. It then records, applies and deletes, in that order.
func (p *pass) compose(ctx context.Context) (err error) {
	if p.seen, err = toStruct(p.xr); err != nil {
		return err
	}
	c, err := p.selectComposition(ctx)
	if err != nil {
		return err
	}
	p.seen = compose.WithSecretRef(object.SetText(p.seen, c.Metadata.Name, p.setting("compositionRef", "name")...), c.Composition)
	if err := p.observe(ctx); err != nil {
		return err
	}
	outcome, err := p.runPipeline(ctx, c)
	if err != nil {
		return err
	}
	targets, err := p.targetsOf(ctx, outcome)
	if err != nil {
		return err
	}
	leftovers := p.leftovers(targets)
	if err := p.record(ctx, c, targets, leftovers); err != nil {
		return err
	}
	err = p.applyAll(ctx, targets)
	p.report.take(p.xr, outcome, targets)
	if outcome.TTL > 0 {
		p.report.requeueWithin(wait.Jitter(max(outcome.TTL, minTTL), 0.1))
	}
	doomed := p.holdBack(c, leftovers)
	if err != nil {
		return err
	}
	return p.deleteAll(ctx, doomed)
}

func (p *pass) runPipeline(ctx context.Context, c *composition) (*compose.Outcome, error) {
	planned, err := p.planFor(ctx, c)
	if err != nil {
		return nil, err
	}
	pipeline, err := planned.open()
	if err != nil {
		c.discard(planned)
		return nil, err
	}
	outcome, err := pipeline.Run(ctx, compose.Request{
		Composite: p.seen, Legacy: true, Confine: true, Redactor: &p.redactor,
		Observer: p, Resources: p, Secrets: p, Schemas: planned.schemas,
	})
	p.report.events = append(p.report.events, outcome.Events...)
	p.report.conditions = slices.Clone(outcome.Conditions)
	// The runner may no longer have what it offered.
	if _, fatal := errors.AsType[*compose.FatalError](err); err != nil && !fatal {
		c.discard(planned)
	}
	return outcome, err
}

func (p *pass) notef(reason, format string, args ...any) {
	p.report.events = append(p.report.events, compose.Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// wrote takes the answer to a write of the XR, all of which name the version that the pass read.
func (p *pass) wrote(xr *unstructured.Unstructured, err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return errStale
	} else if err != nil {
		return explain(err)
	}
	p.xr, p.version = xr, xr.GetResourceVersion()
	return nil
}
