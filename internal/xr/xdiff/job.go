package xdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/live"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// job plans for one root, with all that it composes.
type job struct {
	*world
	root    root
	cluster *live.Cluster
	// met has the XRs that it has reconciled or deleted, and composed all that they have had. Both are unversioned.
	met      map[object.Identity]bool
	composed map[object.Identity]*composed
	// replaced are the resources that composed Objects would delete.
	orphaned, replaced []*xr.Resource
	// details are the XRs' connection details, which are secret.
	details [][]byte
	last    pass

	edits    []edit
	failures []string
	// unchecked lists the kinds that had neither a dry run nor a schema.
	unchecked []string
}

// pass is what only the last pass has to say.
type pass struct {
	held               []*xr.Resource
	warnings, refusals []string
	nested             int
	ready              bool
}

// composed is a composed resource, by its XR and its name in the pipeline.
type composed struct {
	mock.Subject
	ready bool
}

func (w *world) newJob(r root) *job {
	return &job{world: w, root: r, cluster: live.NewCluster(w.source, w.schemas), met: map[object.Identity]bool{}, composed: map[object.Identity]*composed{}}
}

func (j *job) fail(err error) {
	if err != nil {
		j.failures = append(j.failures, err.Error())
	}
}

func (j *job) run(ctx context.Context) {
	id, err := j.admit(ctx)
	switch {
	case err != nil:
		j.met[object.Identify(j.root.object).Unversioned()] = true
	case j.root.removed:
	case j.Settle:
		err = j.settle(ctx, id)
	default:
		err = j.reconcile(ctx, id, 0)
	}
	j.fail(err)
	j.failures = append(j.failures, j.last.refusals...)
	j.compare(ctx)
}

// reconcile makes one pass over an XR, and then over each that it composes.
func (j *job) reconcile(ctx context.Context, id object.Identity, depth int) error {
	about := func(text string) string {
		if depth > 0 {
			return "composed " + id.String() + ": " + text
		}
		return text
	}
	warn := func(text string) { j.last.warnings = append(j.last.warnings, about(text)) }
	j.met[id.Unversioned()] = true
	if j.last.nested++; depth > xr.MaxDepth || j.last.nested > xr.MaxNested {
		j.last.nested = xr.MaxNested
		return fmt.Errorf("its XRs nest past the limit of %d deep or %d in all, perhaps in a cycle", xr.MaxDepth, xr.MaxNested)
	}
	composite, err := j.cluster.Get(ctx, id)
	if composite == nil {
		return err
	} else if object.IsDeleting(composite) {
		warn("it is being deleted, so its pipeline does not run")
		return nil
	}
	composite = object.SetText(composite, j.definitions.ComposedAs(id).APIVersion, "apiVersion")
	if j.givenXRDs[j.definitions.Of(id)] {
		composite = live.Defaulted(ctx, &j.schemas, composite)
	}
	c, err := j.choose(composite)
	if note := ""; err == nil {
		if c, note, err = j.revised(ctx, composite, c); note != "" {
			warn(note)
		}
	}
	if err != nil {
		return errors.New(about(err.Error()))
	}
	run := &runner{job: j, composition: c}
	j.cluster.Manager = live.ManagerOf(id)
	reconciler := xr.Reconciler{
		Dialect: xr.DialectOf(c.Composition), Cluster: j.cluster, Composer: run, Definition: j.definitions.Of(id), Now: j.now,
		Grace: xr.DefaultGrace, Predicts: true, Edited: depth > 0 || j.root.position != "",
	}
	result, failure := reconciler.Reconcile(ctx, composite)
	if failure != nil {
		failure = errors.New(about(failure.Error()))
	}
	for _, text := range warningsOf(result, run.opened) {
		warn(text)
	}
	for _, text := range j.refusalsOf(ctx, result) {
		j.last.refusals = append(j.last.refusals, about(text))
	}
	if depth == 0 {
		j.last.ready = result.Outcome.Ready.Status == "True" || result.Paused
	}
	failure = cmp.Or(failure, j.note(ctx, id, result, run.opened))
	for _, r := range result.Desired {
		if nested := j.cluster.Place(r.ID); r.Err == nil && !j.definitions.IsClaim(nested) && j.hasComposition(nested) && !j.mocks.Matches(r.Name, nested) {
			failure = cmp.Or(failure, j.reconcile(ctx, nested, depth+1))
		} else if r.Err == nil && j.definitions.Of(nested) != nil && !j.mocks.Matches(r.Name, nested) {
			warn("what the composed " + nested.String() + " composes in turn is not in the plan, since it is a claim or has no Composition")
		}
	}
	return failure
}

func warningsOf(result *xr.Result, opened *xrender.Pipeline) (warnings []string) {
	if result.Paused {
		return []string{"it is paused, so nothing changes until it is resumed"}
	} else if opened != nil {
		warnings = slices.Clone(opened.Notes)
	}
	for _, event := range result.Outcome.Events {
		if event.Warning {
			warnings = append(warnings, event.Message)
		}
	}
	return slices.Concat(warnings, result.Outcome.Surprises, result.Renames)
}

// refusalsOf returns what a cluster would refuse of a pass, and no dry run shows.
func (j *job) refusalsOf(ctx context.Context, result *xr.Result) (refusals []string) {
	for _, r := range result.Desired {
		if r.Doubt != nil {
			refusals = append(refusals, fmt.Sprintf("cannot apply %s: %v", r, r.Doubt))
		}
	}
	if result.Seen == nil || j.definitions.Of(object.Identify(result.Composite)) == nil {
		return refusals
	}
	faults, err := j.schemas.CheckStatus(ctx, result.Composite)
	if err != nil {
		return append(refusals, err.Error())
	}
	for _, fault := range faults {
		if strings.HasPrefix(fault, "status") {
			refusals = append(refusals, "the functions' status is refused: "+fault)
		}
	}
	return refusals
}

// note records who composes what, and deletes what the deleted resources own.
func (j *job) note(ctx context.Context, id object.Identity, result *xr.Result, opened *xrender.Pipeline) (err error) {
	ready := map[string]bool{"": true}
	for _, r := range result.Outcome.Desired {
		ready[r.Name] = r.Ready
	}
	for _, r := range slices.Concat(result.Deleted, result.Replaced, result.Held, result.Orphaned, result.Desired) {
		placed := j.cluster.Place(r.ID)
		c := cmp.Or(j.composed[placed.Unversioned()], &composed{})
		c.ID, c.Name, c.Composite, c.Reads, c.ready = placed, r.Name, id, opened.Reads(), ready[r.Name]
		j.composed[placed.Unversioned()] = c
	}
	for _, value := range result.Outcome.ConnectionDetails {
		j.details = append(j.details, value)
	}
	j.orphaned, j.last.held = append(j.orphaned, result.Orphaned...), append(j.last.held, result.Held...)
	j.replaced = append(j.replaced, result.Replaced...)
	for _, r := range result.Deleted {
		err = cmp.Or(err, j.deleteOwned(ctx, r.Live))
	}
	return err
}

// deleteOwned deletes what a deleted XR controls, at any remove.
func (j *job) deleteOwned(ctx context.Context, owner *structpb.Struct) error {
	id := object.Identify(owner)
	j.met[id.Unversioned()] = true
	legacy := &crossplane.Definition{Spec: crossplane.DefinitionSpec{Scope: crossplane.ScopeLegacyCluster}}
	for _, ref := range append(xr.Refs(owner, nil), xr.Refs(owner, legacy)...) {
		o, err := j.cluster.Get(ctx, ref.Identity)
		if err != nil {
			return fmt.Errorf("cannot observe %s: %w", ref.Identity, err)
		} else if o == nil || object.Text(object.Controller(o), "uid") != object.UID(owner) {
			continue
		}
		subject := mock.Subject{ID: object.Identify(o), Name: object.Annotation(o, crossplane.ResourceNameAnnotation), Composite: id}
		j.composed[subject.ID.Unversioned()] = &composed{Subject: subject}
		if err := cmp.Or(j.cluster.Delete(ctx, o), j.deleteOwned(ctx, o)); err != nil {
			return err
		}
	}
	return nil
}

// runner is an [xr.Composer] with one Composition, since the dialect depends on the choice.
type runner struct {
	*job
	composition *composition
	opened      *xrender.Pipeline
}

func (r *runner) Select(context.Context, *structpb.Struct) (*crossplane.Composition, error) {
	return r.composition.Composition, nil
}

func (r *runner) Run(ctx context.Context, _ *crossplane.Composition, request compose.Request) (_ *compose.Outcome, err error) {
	r.opened, err = r.pipelines.Get(r.composition, func() (*xrender.Pipeline, error) {
		return r.catalog.Open(ctx, r.planner, r.composition.document, r.composition.root, r.functionsOf(r.composition))
	})
	if err != nil {
		return nil, err
	}
	if request.MaxMessageSize = r.MaxMessageSize; r.server != nil {
		request.Schemas = r.server
	}
	return r.opened.Run(ctx, request, r.Timeout)
}
