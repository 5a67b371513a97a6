package composite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/installation"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// minTTL keeps a function from making its XR spin.
const minTTL = time.Second

// memory is what one XR's passes tell the next. Losing it costs only writes that change nothing.
type memory struct {
	damper   damper
	standing atomic.Pointer[standing]
	history
}

type history struct {
	uid     types.UID
	started bool
	// version is the XR's resourceVersion after our last write to it.
	version string
	status  receipt
	// unsent is the record of a first pass, whose status was left to the next.
	unsent  *structpb.Value
	applied map[object.Identity]receipt // by unversioned identity
	// announced are the last pass's events, which the next does not repeat.
	announced []compose.Event
}

// pass is the [xr.Cluster] and the [xr.Composer] of one reconcile.
type pass struct {
	*kind
	*memory
	reads *watch.Pass
	// scopes has those asked for so far, since the mapper is slow.
	scopes map[schema.GroupVersionKind]scope.Scope
	// stored is the XR as the API server has it, and recorded has its references, unversioned.
	stored   *unstructured.Unstructured
	recorded map[object.Identity]bool
	// got has the answers of Get.
	got      map[object.Identity]answer
	selected *composition
	// superseded is set if a newer revision is on its way.
	superseded bool
	notes      []compose.Event
	// A resource that the pass created or deleted is sure to start another.
	created, deleted bool
}

// Reconcile makes one pass over an XR.
func (k *kind) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	stored, _ := k.memories.LoadOrStore(request, &memory{})
	p := &pass{kind: k, memory: stored.(*memory), reads: k.reads.Begin(request)}
	err := p.load(ctx, request)
	if err == nil && p.stored == nil {
		p.reads.End()
		k.reads.Forget(request)
		k.memories.Delete(request)
		return reconcile.Result{}, nil
	}
	defer p.reads.End()
	var again time.Duration
	if err == nil {
		again, err = p.run(ctx)
	}
	if errors.Is(err, xr.ErrStale) || ctx.Err() != nil {
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	p.reads.Complete()
	return reconcile.Result{RequeueAfter: again}, nil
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
	if p.stored = found[0]; p.stored.GetUID() != p.uid {
		p.history = history{uid: p.stored.GetUID(), applied: map[object.Identity]receipt{}}
	}
	if lags(p.stored, p.version) {
		return xr.ErrStale
	}
	if p.stored.GetDeletionTimestamp() != nil {
		// Nobody asked to delete an XR that goes with its CRD. Its definition's controller sets its resources free.
		if withdrawn, err := installation.Withdrawn(ctx, p.live, p.source.Name); withdrawn || err != nil {
			return cmp.Or(err, xr.ErrStale)
		}
	}
	return nil
}

// run makes the pass, and says when the next is due if nothing changes. Zero is never.
func (p *pass) run(ctx context.Context) (again time.Duration, err error) {
	composite, err := toStruct(p.stored)
	if err != nil {
		return 0, err
	}
	p.recorded, p.got, p.scopes = map[object.Identity]bool{}, map[object.Identity]answer{}, map[schema.GroupVersionKind]scope.Scope{}
	for _, ref := range xr.Refs(composite, p.definition) {
		p.recorded[ref.Unversioned()] = true
	}
	if p.unsent != nil && p.stored.Object["status"] == nil {
		composite = object.Set(composite, p.unsent, "status", xr.RecordField)
	}
	now := time.Now()
	reconciler := xr.Reconciler{
		Dialect: xr.Own, Cluster: p, Composer: p, Definition: p.definition, Now: now, Damped: whyDamped(p.damper.damped(now)),
		Grace: p.DeletionGrace, MaxResources: p.MaxResources,
	}
	result, err := reconciler.Reconcile(ctx, composite)
	p.account(ctx, result)
	if errors.Is(result.Failure, xr.ErrStale) || ctx.Err() != nil {
		return 0, err
	}
	p.started = true
	p.announce(result)
	if ttl := result.Outcome.TTL; ttl > 0 {
		again = wait.Jitter(max(ttl, minTTL), 0.1)
	}
	if result.Due > 0 {
		again = min(cmp.Or(again, result.Due), result.Due)
	}
	if reconciler.Damped != "" {
		again = min(cmp.Or(again, dampedInterval), dampedInterval)
	}
	return again, err
}

func (p *pass) notef(reason, format string, args ...any) {
	p.notes = append(p.notes, compose.Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// announce sends the events that the last pass did not have.
func (p *pass) announce(result *xr.Result) {
	p.notes = append(p.notes, result.Outcome.Events...)
	for _, r := range result.Desired {
		if _, applied := p.applied[r.ID.Unversioned()]; applied && r.Live != nil && !r.Controlled && r.Err == nil {
			p.notef("AdoptResource", "Took control of %s, which had no controller", r)
		}
	}
	for _, r := range slices.Concat(result.Deleted, result.Replaced) {
		if p.stored.GetDeletionTimestamp() == nil {
			p.notef("DeleteResource", "Deleted %s, which is no longer desired (%s)", r.ID, r.Verdict)
		}
	}
	if len(result.Recovered) > 0 {
		p.notef("RecoverReferences", "Recovered the lost references to %d of its resources from their owner references", len(result.Recovered))
	}
	for _, text := range xr.Bounded(result.Renames) {
		p.notes = append(p.notes, compose.Event{Warning: true, Reason: "RenameNotApplied", Message: text})
	}
	if result.Failure != nil {
		p.notes = append(p.notes, compose.Event{Warning: true, Reason: compose.ReasonCompose, Message: result.Failure.Error()})
	}
	for _, event := range p.notes {
		if slices.Contains(p.announced, event) {
			continue
		}
		severity := corev1.EventTypeNormal
		if event.Warning {
			severity = corev1.EventTypeWarning
		}
		p.events.Event(p.stored, severity, event.Reason, xr.Shorten(event.Message))
	}
	p.announced = p.notes
}
