package xrender

import (
	"context"
	"errors"
	"slices"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/plan"
)

// ErrNeverReady is the failure of an XR that settles, and is not Ready.
var ErrNeverReady = errors.New("it never becomes Ready")

// Rig is what many tests share: Compositions, their open pipelines, and schemas. It is safe for concurrent use.
type Rig struct {
	base        *World
	planner     *plan.Planner
	credentials []manifest.Document
	pipelines   map[*crossplane.Composition]func() (*Pipeline, error)
	reviews     map[any]func() review
}

// NewRig reads the XRDs, the CRDs, the packages and the credentials of the sources.
func NewRig(ctx context.Context, catalog *Catalog, sources Sources, planner *plan.Planner) (*Rig, error) {
	w, err := newWorld(catalog, sources)
	if err != nil {
		return nil, err
	}
	credentials, err := readCredentials(sources.Credentials)
	if err != nil {
		return nil, err
	}
	rig := &Rig{base: w, planner: planner, credentials: credentials, pipelines: catalog.lazyPipelines(ctx, planner), reviews: w.lazyReviews(ctx)}
	return rig, w.UsePackages(ctx, sources, planner)
}

// Close closes the rig's planner.
func (r *Rig) Close() error { return r.planner.Close() }

// Warnings concern the rig itself. No case may be running.
func (r *Rig) Warnings() []string { return r.base.lateWarnings }

// Check holds an object to its kind's schema, if one is known.
func (r *Rig) Check(ctx context.Context, o *structpb.Struct) (faults []string, known bool, err error) {
	return r.base.cluster.Schemas.Check(ctx, o)
}

// Case is one XR or claim, with the cluster around it.
type Case struct {
	Composite          manifest.Document
	Observed, Required []manifest.Document
	Context            *structpb.Struct
	Mocks              mock.Set
	// After, if it is set, is the end from which this case goes on. It stands in place of Observed.
	After *End
}

// End is what came of a case. Its report has no output.
type End struct {
	Report
	// Objects are the XR and then what it composes. After a pipeline's failure there are none.
	Objects []*structpb.Struct
	Context *structpb.Struct
	// Given are the objects that the cluster started with.
	Given []*structpb.Struct
	// UnusedMocks tells of those that have matched nothing.
	UnusedMocks []string

	job  *job
	root object.Identity
}

// Run reconciles or settles a case. The error is a fault of its inputs.
func (r *Rig) Run(ctx context.Context, c Case, options Options) (*End, error) {
	cluster := r.base.cluster
	if c.After != nil {
		cluster, c.Observed = c.After.job.cluster, c.After.existing(ctx, c.Composite)
	}
	w := &World{
		catalog: r.base.catalog, types: r.base.types, definitions: r.base.definitions, cluster: cluster.Fork(),
		observed: newObserved(c.Observed), context: object.OrEmpty(c.Context), mocks: c.Mocks,
	}
	w.addRoot(c.Composite)
	if err := w.assignObserved(); err != nil {
		return nil, err
	}
	given := w.roots[0]
	w.fillCluster(c.Required, r.credentials)
	shared := &renderer{World: w, options: options, pipelines: r.pipelines, reviews: r.reviews, givenSecrets: sync.OnceValue(w.secretValues)}
	j := &job{renderer: shared, cluster: w.cluster.Fork()}
	end := &End{Given: w.given, job: j, root: object.Identify(given.composite)}
	err := end.reach(ctx, given)
	end.Report, end.UnusedMocks = j.Report, w.mocks.Unused()
	end.Err, end.Warnings = err, distinct(slices.Concat(w.Warnings, j.Warnings))
	end.Doubts = append(end.Doubts, w.doubts...)
	return end, context.Cause(ctx)
}

func (e *End) reach(ctx context.Context, given root) error {
	j := e.job
	c, result, printed, err := j.reconcileRoot(ctx, given)
	if err != nil {
		return err
	}
	e.Objects, e.Context = []*structpb.Struct{withFixedTimes(object.Merge(c.object, printed))}, result.Outcome.Context
	for _, r := range j.resources {
		if r.Desired != nil {
			e.Objects = append(e.Objects, withFixedTimes(r.Desired))
		}
	}
	e.Objects = append(e.Objects, j.secrets...)
	return j.unsettled
}

// existing returns the XR and all that it has composed as the cluster holds them, at the place of another document.
func (e *End) existing(ctx context.Context, place manifest.Document) (documents []manifest.Document) {
	seen := map[object.Identity]bool{}
	for queue := []object.Identity{e.root}; len(queue) > 0; queue = queue[1:] {
		live, _ := e.job.cluster.Get(ctx, queue[0]) // Memory does not fail.
		if live == nil || seen[queue[0]] {
			continue
		}
		seen[queue[0]], place.Object = true, live
		documents = append(documents, place)
		for _, ref := range xr.Refs(live, e.job.types.Of(queue[0])) {
			queue = append(queue, ref.Identity)
		}
	}
	return documents
}

// Required returns the kinds that functions asked for.
func (e *End) Required() []object.Identity { return e.job.asked }

// Dropped returns what one pass composed and a later one deleted.
func (e *End) Dropped() []object.Identity { return e.job.dropped }

// Redact hides the secrets that the last pipeline saw.
func (e *End) Redact(text string) string { return e.job.redact(text) }

// Print returns objects as a stream, in the form of compose's output.
func Print(objects []*structpb.Struct) ([]byte, error) { return marshalAll(objects) }
