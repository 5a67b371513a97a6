package xdiff

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/live"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// edit is an object before and after the change. One of the two may be nil.
type edit struct {
	before, after *structpb.Struct
	// action is empty unless it is Orphan or Hold, which leave the object as it is.
	action Action
	// awaits says what a hold waits for.
	awaits string
	// denied is set if the user may not make its dry run.
	denied bool
}

// shown leaves out what only the API server, controllers and kubectl write.
func shown(o *structpb.Struct) *structpb.Struct {
	if o == nil {
		return nil
	}
	o = object.With(object.WithoutServerFields(o), "status", nil)
	annotations := object.With(object.Child(o, "metadata", "annotations"), live.LastApplied, nil)
	if len(annotations.GetFields()) == 0 {
		return object.Set(o, nil, "metadata", "annotations")
	}
	return object.Set(o, structpb.NewStructValue(annotations), "metadata", "annotations")
}

func (e edit) differs() bool { return !proto.Equal(shown(e.before), shown(e.after)) }

func (j *job) record(e edit) {
	if e.differs() {
		j.edits = append(j.edits, e)
	}
}

// compare sums up the passes. Only here are dry runs made, so a resource has one however many passes wrote it.
func (j *job) compare(ctx context.Context) {
	for _, w := range j.cluster.Writes {
		e := edit{before: w.Before}
		sets := live.ByManager(w.Before, w.Manager)
		if w.Deleted {
			j.record(e)
			e.before, sets = nil, live.Ownership{}
		}
		if w.Desired == nil {
			continue
		}
		var unsure bool
		if e.after, unsure = live.Predict(ctx, &j.schemas, e.before, w.Desired, sets); !unsure && !e.differs() {
			continue
		}
		try := func() (*structpb.Struct, error) { return j.server.TryApply(ctx, w.Desired, w.Manager) }
		if w.Deleted && w.Before != nil {
			try = nil // The server would apply it over the old one.
		}
		if err := j.verify(ctx, &e, w.Desired, try); err != nil {
			j.fail(fmt.Errorf("cannot apply %s: %w", w.ID, err))
		}
		j.record(e)
	}
	for _, r := range j.orphaned {
		// One that the plan both makes and leaves is already there as created.
		if before, _ := j.source.Get(ctx, r.ID); before != nil {
			j.edits = append(j.edits, edit{before: before, after: before, action: Orphan})
		}
	}
	for _, r := range j.last.held {
		j.edits = append(j.edits, edit{before: lost(r), after: lost(r), action: Hold, awaits: r.Awaits()})
	}
	for _, r := range j.replaced {
		j.edits = append(j.edits, edit{before: lost(r)})
	}
}

// lost returns a resource that is no longer desired. Of one that an Object manages, only the manifest is known.
func lost(r *xr.Resource) *structpb.Struct {
	if r.Wrapper == nil {
		return r.Live
	}
	named := object.With(nil, "metadata", structpb.NewStructValue(object.Strings("namespace", r.ID.Namespace, "name", r.ID.Name)))
	return object.Merge(object.Child(r.Live, "spec", "forProvider", "manifest"), named)
}

// verify replaces a prediction by a dry run's answer. Where there can be none, it checks against the schemas.
func (j *job) verify(ctx context.Context, e *edit, desired *structpb.Struct, try func() (*structpb.Struct, error)) error {
	id := object.Identify(desired)
	if j.OnlyReads && try != nil {
		try = func() (*structpb.Struct, error) { return nil, live.ErrNoRight }
	}
	if j.server != nil && try != nil && !j.isRedefined(id) {
		answer, err := try()
		if err == nil {
			e.after = answer
			return nil
		}
		if e.denied = errors.Is(err, live.ErrNoRight); !e.denied && (!kube.IsNotFound(err) || !j.makesNamespace(id.Namespace)) {
			return err
		}
	}
	return j.check(ctx, desired, e.after)
}

func (j *job) makesNamespace(name string) bool {
	id := object.Identity{APIVersion: "v1", Kind: "Namespace", Name: name}
	return j.cluster.Written(id) != nil || slices.ContainsFunc(j.others, func(d manifest.Document) bool { return object.Identify(d.Object) == id })
}

// check returns what a cluster would refuse of an apply. A required field may be another manager's, and so in result.
func (j *job) check(ctx context.Context, desired, result *structpb.Struct) (err error) {
	var faults []string
	switch id := object.Identify(desired); {
	case id.Kind == crossplane.CompositionKind && j.isManifest(id):
		faults, _ = schema.CheckComposition(ctx, desired)
	case id.Kind == crossplane.DefinitionKind && j.isManifest(id):
		faults, _ = schema.CheckDefinition(ctx, desired, j.definitions[definedBy(desired)])
	default:
		var known bool
		if faults, known, err = j.schemas.Check(ctx, desired); !known && !j.definitions.IsClaim(id) {
			j.unchecked = append(j.unchecked, id.Kind+" of "+id.APIVersion)
		}
		if len(faults) > 0 && result != nil {
			remaining, _, _ := j.schemas.Check(ctx, shown(result))
			faults = slices.DeleteFunc(faults, func(fault string) bool {
				return strings.HasSuffix(fault, ": Required value") && !slices.Contains(remaining, fault)
			})
		}
	}
	if len(faults) > 0 {
		return errors.New("a cluster would refuse it: " + strings.Join(xr.Bounded(faults), "; "))
	}
	return err
}

// isManifest tells a given Composition or XRD from one that is composed.
func (j *job) isManifest(id object.Identity) bool {
	return xrender.ManifestKind(id) != "" && id == object.Identify(j.root.object)
}
