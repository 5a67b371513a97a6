package objects

import (
	"context"
	"crypto/sha256"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

const maxFieldManager = 128

// converge brings the resource into line as far as the policies allow, and reports it in the status.
func (r *run) converge(ctx context.Context, t target.Target) (live *unstructured.Unstructured, err error) {
	desired, err := r.desired(ctx, t)
	if err != nil {
		return nil, err
	}
	source, err := t.Source(desired.GroupVersionKind(), desired.GetNamespace())
	if err != nil {
		return nil, err
	}
	desired.SetNamespace(source.Namespace)
	if live, err = r.read(ctx, source, desired.GetName()); err != nil {
		return nil, err
	}
	ours, err := r.isOurs(ctx, source, live)
	if err != nil {
		return nil, err
	}
	if t.GuardsSecrets(source.Kind) {
		if err := r.checkOwnSecret(desired, live, ours); err != nil {
			r.observe(nil, t)
			r.conditions.Set(outcome.Ready, false, "Unavailable", "the Secret is out of reach")
			return nil, err
		}
	}
	r.learnSecrets(live)
	written, err := r.manage(ctx, t, source, desired, live, ours)
	if err != nil {
		r.observe(live, t)
		r.conditions.Set(outcome.Ready, false, "Unavailable", "the manifest is not applied")
		return nil, err
	}
	r.observe(written, t)
	r.judge(ctx, written)
	return written, nil
}

// manage makes the writes that are due, and returns the resource as it then is.
func (r *run) manage(ctx context.Context, t target.Target, source watch.Source, desired, live *unstructured.Unstructured, ours bool) (*unstructured.Unstructured, error) {
	spec := &r.object.Spec
	mayWrite := live == nil && spec.Allows(cluster.ActionCreate) || live != nil && spec.Allows(cluster.ActionUpdate)
	if !mayWrite && !spec.Allows(cluster.ActionDelete) {
		if ours {
			r.noteManaged(live)
		}
		return live, nil
	}
	if err := t.CheckWrite(source.Kind); err != nil {
		return nil, err
	}
	if err := r.claim(ctx, desired, live, ours); err != nil {
		return nil, err
	}
	if !mayWrite || live != nil && r.applied == watch.Fingerprint(desired, live) {
		r.noteManaged(live)
		return live, nil
	}
	written, err := r.write(ctx, source, desired.DeepCopy(), live)
	if err != nil {
		return nil, fmt.Errorf("apply %s %s: %w", desired.GetKind(), desired.GetName(), target.Explain(err))
	}
	written.SetManagedFields(nil)
	r.noteManaged(written)
	r.applied = watch.Fingerprint(desired, written)
	return written, nil
}

// write fails with a conflict, rather than act on it, if live is out of date in a way that matters.
func (r *run) write(ctx context.Context, source watch.Source, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	resources, err := source.Client()
	if err != nil {
		return nil, err
	}
	r.wrote = true
	if !r.object.Spec.Allows(cluster.ActionUpdate) {
		created, err := resources.Create(ctx, desired, metav1.CreateOptions{FieldManager: r.fieldManager()})
		if apierrors.IsAlreadyExists(err) {
			err = apierrors.NewConflict(schema.GroupResource{}, desired.GetName(), err)
		}
		return created, err
	}
	if live == nil {
		// No object has this version, so the apply can create one but not change one that the cache has yet to see.
		desired.SetResourceVersion("1")
	} else {
		desired.SetUID(live.GetUID())
		if adopting := ownerOf(desired) != "" && ownerOf(live) != r.key(); adopting {
			desired.SetResourceVersion(live.GetResourceVersion())
		}
	}
	return resources.Apply(ctx, desired.GetName(), desired, metav1.ApplyOptions{FieldManager: r.fieldManager(), Force: live != nil})
}

func (r *run) fieldManager() string {
	const prefix = "fnpipe.dev/object/"
	if name := prefix + r.key(); len(name) <= maxFieldManager {
		return name
	}
	return fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(r.key())))
}

func fetch(ctx context.Context, source watch.Source, name string) (*unstructured.Unstructured, error) {
	found, err := source.Fetch(ctx, name)
	return found, target.Explain(err)
}
