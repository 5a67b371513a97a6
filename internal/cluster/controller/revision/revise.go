package revision

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/plan"
)

const (
	// resolveEvery is how long a moved tag can go unnoticed.
	resolveEvery = 5 * time.Minute
	// resolveAgain is how long a failure to resolve stands, unless something changes.
	resolveAgain = 10 * time.Second
	hashDigits   = 8
)

// draft is the revision that a Composition should have, without its number, or else the failure to resolve it.
type draft struct {
	// from, planner and expires say how long it holds.
	from    string
	planner *plan.Planner
	expires time.Time

	object *unstructured.Unstructured
	err    error
}

// draft resolves the Composition's functions, unless nothing has changed since it last did.
func (r *run) draft(ctx context.Context) (*draft, error) {
	recipe, _ := r.composition.Object["spec"].(map[string]any)
	recipe = maps.Clone(recipe)
	delete(recipe, "rollout")
	delete(recipe, "revisionHistoryLimit")
	steps, _ := recipe["pipeline"].([]any)
	var content Content
	for _, step := range steps {
		fields, _ := step.(map[string]any)
		name := text(fields, "functionRef", "name")
		o, err := r.reads.Get(ctx, ownSource(r.Cluster, crossplane.FunctionKind), name)
		if err != nil {
			return nil, err
		}
		content.Functions = append(content.Functions, functionOf(name, o))
	}
	d := &draft{planner: r.Planner(), from: xr.Digest([]any{r.composition.GetGeneration(), r.composition.GetLabels(), content.Functions})}
	if last := r.drafted; last != nil && last.from == d.from && last.planner == d.planner && time.Now().Before(last.expires) {
		return last, nil
	}
	if content.Composition, d.err = compositionOf(r.composition.GetName(), recipe); d.err == nil {
		content.Functions, d.err = content.resolve(ctx, d.planner)
	}
	if d.expires = time.Now().Add(resolveAgain); d.err == nil {
		d.object, d.expires = revisionOf(r.composition, recipe, content.Functions), time.Now().Add(resolveEvery)
	}
	r.drafted = d
	return d, ctx.Err()
}

// revisionOf names a revision by its content, so that it has the same name in every cluster.
func revisionOf(composition *unstructured.Unstructured, recipe map[string]any, functions []cluster.ResolvedFunction) *unstructured.Unstructured {
	name, labels := composition.GetName(), map[string]string{}
	if maps.Copy(labels, composition.GetLabels()); len(validation.IsValidLabelValue(name)) == 0 {
		labels[cluster.CompositionNameLabel] = name
	}
	o := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"compositionName": name, "composition": recipe, "functions": functions}}}
	prefix := strings.TrimRight(name[:min(len(name), validation.DNS1123SubdomainMaxLength-hashDigits-1)], ".")
	o.SetLabels(labels)
	o.SetName(prefix + "-" + xr.Digest(o.Object)[:hashDigits])
	o.SetGroupVersionKind(cluster.GroupVersion.WithKind(crossplane.RevisionKind))
	o.SetOwnerReferences(ownedBy(composition))
	return o
}

func ownedBy(composition *unstructured.Unstructured) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: composition.GetAPIVersion(), Kind: composition.GetKind(), Name: composition.GetName(), UID: composition.GetUID(), Controller: new(true),
	}}
}

// revise makes a draft the newest revision. After a write it returns errBehind, since the history is then out of date.
func (r *run) revise(ctx context.Context, wanted *unstructured.Unstructured) error {
	revisions := r.resource("compositionrevisions")
	if len(r.history) > 0 {
		r.highest = max(r.highest, r.history[0].Number)
	}
	var err error
	switch existing := r.history.find(wanted.GetName()); {
	case existing == nil:
		wanted.Object["spec"].(map[string]any)["revision"] = r.highest + 1
		_, err = revisions.Create(ctx, wanted, metav1.CreateOptions{FieldManager: fieldManager})
	case existing.Number < r.highest:
		err = merge(ctx, revisions, existing.Object, map[string]any{"annotations": map[string]any{cluster.WithdrawnAnnotation: nil}}, map[string]any{"revision": r.highest + 1})
	default:
		return r.adopt(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot write the CompositionRevision %s: %w", wanted.GetName(), err)
	}
	r.highest++
	r.announce(ctx, corev1.EventTypeNormal, "CreateRevision", fmt.Sprintf("Revision %d is %s", r.highest, wanted.GetName()))
	return errBehind
}

// adopt ties to the Composition the revisions of an earlier life, as from a backup.
func (r *run) adopt(ctx context.Context) error {
	var errs []error
	for _, e := range r.history {
		if !metav1.IsControlledBy(e.Object, r.composition) {
			errs = append(errs, merge(ctx, r.resource("compositionrevisions"), e.Object, map[string]any{"ownerReferences": ownedBy(r.composition)}, map[string]any{}))
		}
	}
	return errors.Join(errs...)
}

func (r *run) prune(ctx context.Context, surplus History) error {
	var errs []error
	for _, e := range surplus {
		only := metav1.NewRVDeletionPrecondition(e.Object.GetResourceVersion())
		errs = append(errs, client.IgnoreNotFound(r.resource("compositionrevisions").Delete(ctx, e.Name, *only)))
	}
	return errors.Join(errs...)
}

// merge patches the version of an object that was read.
func merge(ctx context.Context, resources dynamic.ResourceInterface, read *unstructured.Unstructured, metadata, spec map[string]any) error {
	metadata["resourceVersion"] = read.GetResourceVersion()
	body, err := json.Marshal(map[string]any{"metadata": metadata, "spec": spec})
	if err == nil {
		_, err = resources.Patch(ctx, read.GetName(), types.MergePatchType, body, metav1.PatchOptions{FieldManager: fieldManager})
	}
	return err
}

// errBehind ends a reconcile whose caches lag behind a write.
var errBehind = errors.New("the cache is behind")

func isBehind(err error) bool {
	return errors.Is(err, errBehind) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}
