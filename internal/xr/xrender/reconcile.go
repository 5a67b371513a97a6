package xrender

import (
	"context"
	"errors"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
)

// composite is a composite resource that is about to be reconciled.
type composite struct {
	// object has been admitted.
	object *structpb.Struct
	// definition is nil if none was given.
	definition  *crossplane.Definition
	composition *crossplane.Composition
	// parent composed it. It is nil for a root.
	parent *composite
	// faults are those that admitting it found.
	faults []string
}

// reconcile makes one pass, and also returns the part of the XR that is printed.
func (j *job) reconcile(ctx context.Context, c *composite) (*xr.Result, *structpb.Struct, error) {
	dialect := xr.DialectOf(c.composition)
	stored, err := j.store(ctx, c, dialect)
	if err != nil {
		return nil, nil, err
	}
	held := stored
	if object.IsDeleting(stored) {
		// It could not have outlived its deletion without one.
		held = object.WithFinalizers(stored, append(object.Finalizers(stored), dialect.Finalizer))
	}
	j.cluster.Put(held)
	j.cluster.Validates, j.cluster.Pruned = dialect.Refuses, nil
	reconciler := xr.Reconciler{
		Dialect: dialect, Cluster: j.cluster, Composer: chosen{j, c.composition}, Definition: c.definition, Now: memory.Epoch, TrustRefs: true,
		Grace: xr.DefaultGrace, Predicts: true, Edited: true,
	}
	result, err := reconciler.Reconcile(ctx, held)
	j.recordEvents(c, stored, result)
	j.warnOfPruning(c, j.cluster.Pruned)
	return result, printedPart(c, stored, result), err
}

// store puts an XR's observed resources in the cluster, and returns the XR as an API server would hold it.
func (j *job) store(ctx context.Context, c *composite, dialect xr.Dialect) (*structpb.Struct, error) {
	if stored := j.resume(ctx, c); stored != nil {
		return stored, nil
	}
	metadata := object.Overlay(object.Child(c.object, "metadata"), object.Strings("uid", j.uidOf(c.object), "resourceVersion", "999"))
	stored := object.With(c.object, "metadata", structpb.NewStructValue(metadata))
	if status := object.Field(j.observed.find(object.Identify(stored)), "status"); status != nil && (c.parent != nil || object.Child(stored, "status") == nil) {
		stored = object.With(stored, "status", status)
	}
	if record := object.Field(j.observed.find(object.Identify(stored)), "status", xr.RecordField); record != nil && dialect.Guards {
		stored = object.Set(stored, record, "status", xr.RecordField)
	}
	composed := j.observed.of(stored)
	if !dialect.Connects {
		composed = slices.DeleteFunc(slices.Clone(composed), isConnectionSecret)
	}
	for _, o := range composed {
		j.cluster.Put(o)
	}
	if len(composed) > 0 {
		stored = xr.WithRefs(stored, c.definition, composed)
	}
	if j.settling != nil {
		j.begin(ctx, c, stored, composed)
	}
	return stored, checkObserved(stored, composed)
}

// chosen is an [xr.Composer] with one Composition, since the dialect depends on the choice.
type chosen struct {
	*job
	composition *crossplane.Composition
}

func (c chosen) Select(context.Context, *structpb.Struct) (*crossplane.Composition, error) {
	return c.composition, nil
}

// Revision is empty, since only a cluster has one.
func (chosen) Revision() xr.Revision { return xr.Revision{} }

func (c chosen) Run(ctx context.Context, composition *crossplane.Composition, request compose.Request) (*compose.Outcome, error) {
	pipeline, err := c.pipelines[composition]()
	if err != nil {
		return nil, err
	}
	c.Warnings = append(c.Warnings, pipeline.Notes...)
	request.Context, request.Schemas, request.MaxMessageSize = c.context, c.schemas, c.options.MaxMessageSize
	c.redactor, request.Resources = request.Redactor, notingFinder{request.Resources, c.job}
	request.RedactContext = c.options.Context && !c.options.ShowSecrets
	request.Trace = c.options.TraceDir != "" && !c.isProbe()
	outcome, err := pipeline.Run(ctx, request, c.options.Timeout)
	if request.Trace {
		if unwritten := c.writeTrace(object.Identify(request.Composite), outcome.Calls); unwritten != nil {
			err = errors.Join(err, fmt.Errorf("--trace: %w", unwritten))
		}
	}
	if _, missing := errors.AsType[*compose.MissingSecretError](err); missing {
		err = fmt.Errorf("%w; give it with --function-credentials", err)
	}
	return outcome, err
}

// notingFinder tells a job which kinds are required.
type notingFinder struct {
	compose.ResourceFinder
	job *job
}

func (f notingFinder) FindResources(ctx context.Context, selector *fnv1.ResourceSelector) ([]*structpb.Struct, error) {
	if kind := (object.Identity{APIVersion: selector.GetApiVersion(), Kind: selector.GetKind()}); !slices.Contains(f.job.asked, kind) {
		f.job.asked = append(f.job.asked, kind)
	}
	return f.ResourceFinder.FindResources(ctx, selector)
}
