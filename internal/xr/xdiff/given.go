package xdiff

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr/live"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// applyManifests plans for the given Compositions and XRDs themselves. Without a cluster it only checks them.
func (w *world) applyManifests(ctx context.Context) (jobs []*job) {
	for _, d := range w.manifests {
		j := w.newJob(root{object: d.Object, position: d.Position()})
		jobs = append(jobs, j)
		if w.server == nil {
			j.fail(j.check(ctx, d.Object, nil))
			continue
		}
		_, err := j.applyFile(ctx, d.Object)
		j.fail(err)
		if object.Identify(d.Object).Kind == crossplane.DefinitionKind {
			w.editedXRDs[w.definitions[definedBy(d.Object)]] = len(j.edits) > 0 || err != nil
		}
	}
	return jobs
}

func definedBy(xrd *structpb.Struct) object.GroupKind {
	return object.GroupKind{Group: object.Text(xrd, "spec", "group"), Kind: object.Text(xrd, "spec", "names", "kind")}
}

func (w *world) isRedefined(id object.Identity) bool { return w.editedXRDs[w.definitions.Of(id)] }

// admit puts the root in the job's cluster as the change leaves it, and returns its XR.
func (j *job) admit(ctx context.Context) (object.Identity, error) {
	o := j.root.object
	id := object.Identify(o)
	switch {
	case j.root.removed:
		return id, j.remove(ctx, o)
	case j.root.position == "":
		j.redefine(ctx, o)
		return id, nil
	}
	before, err := j.source.Get(ctx, id)
	if err != nil {
		return id, err
	}
	after, err := j.applyFile(ctx, o)
	if err != nil || !j.definitions.IsClaim(id) {
		return id, err
	}
	t := j.definitions.Of(id)
	desired := xrender.CompositeFor(after, t)
	id = object.Identify(desired)
	current, err := j.source.Get(ctx, id)
	if err != nil {
		return id, err
	}
	sets := live.Ownership{Own: live.FieldsOf(xrender.CompositeFor(cmp.Or(before, after), t))}
	next, _ := live.Predict(ctx, &j.schemas, current, desired, sets)
	j.cluster.Keep(next, desired, kube.FieldManager)
	j.record(edit{before: current, after: next})
	if j.server == nil || j.isRedefined(id) {
		err = j.check(ctx, desired, next)
	}
	return id, err
}

// applyFile applies a given object, as the user's own tool would.
func (j *job) applyFile(ctx context.Context, file *structpb.Struct) (*structpb.Struct, error) {
	file = object.With(object.WithoutServerFields(file), "status", nil)
	before, err := j.source.Get(ctx, object.Identify(file))
	if err != nil {
		return nil, err
	}
	e := edit{before: before}
	var unsure bool
	if e.after, unsure = live.Predict(ctx, &j.schemas, before, file, live.ByUser(before, file)); unsure || e.differs() {
		err = j.verify(ctx, &e, file, func() (*structpb.Struct, error) {
			if before != nil {
				return j.server.TryEdit(ctx, shown(before), shown(e.after))
			}
			// A dry run's UID is random, and would show in the names of composed resources.
			created, err := j.server.TryApply(ctx, file, kube.FieldManager)
			return object.WithoutServerFields(created), err
		})
	}
	if err != nil {
		return nil, err
	}
	j.record(e)
	j.cluster.Keep(e.after, file, kube.FieldManager)
	return e.after, nil
}

// redefine gives one of the cluster's XRs the defaults of an edited XRD, and takes the fields that it no longer has.
func (j *job) redefine(ctx context.Context, before *structpb.Struct) {
	if !j.isRedefined(object.Identify(before)) {
		return
	}
	admitted, _, invalid := j.schemas.Admit(ctx, before)
	if admitted != nil {
		after := object.With(before, "spec", object.Field(admitted, "spec"))
		j.record(edit{before: before, after: after})
		j.cluster.Keep(after, after, kube.FieldManager)
	}
	if invalid != nil {
		j.fail(errors.Join(errors.New("it does not fit the edited XRD"), invalid))
	}
}

// remove deletes an XR or a claim, with all that it owns.
func (j *job) remove(ctx context.Context, o *structpb.Struct) error {
	current, err := j.cluster.Get(ctx, object.Identify(o))
	if current == nil {
		return err
	}
	return cmp.Or(j.cluster.Delete(ctx, current), j.deleteOwned(ctx, current))
}
