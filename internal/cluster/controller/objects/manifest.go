package objects

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// desired returns the manifest with its references resolved. A patch can change
// even the kind and the namespace, so access is checked on the result.
func (r *run) desired(ctx context.Context, t target.Target) (*unstructured.Unstructured, error) {
	manifest := &unstructured.Unstructured{}
	if err := manifest.UnmarshalJSON(r.object.Spec.ForProvider.Manifest.Raw); err != nil {
		return nil, outcome.Blocked(outcome.InvalidSpec, "spec.forProvider.manifest: %w", err)
	}
	r.secrets.AddMap(manifest.Object)
	// References are to this cluster, of which a kubeconfig grants nothing.
	if !t.Local {
		t = r.targets.Home(r.object.Namespace)
	}
	for i, reference := range r.object.Spec.References {
		if err := r.resolve(ctx, t, reference, manifest); err != nil {
			return nil, fmt.Errorf("spec.references[%d]: %w", i, err)
		}
	}
	manifest.SetName(cmp.Or(manifest.GetName(), r.object.Name))
	if problems := slices.Concat(rest.IsValidPathSegmentName(manifest.GetName()), rest.IsValidPathSegmentName(manifest.GetNamespace())); len(problems) > 0 {
		return nil, outcome.Blocked(outcome.InvalidSpec, "the manifest's name and namespace %s", problems[0])
	}
	for _, setByServer := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"} {
		unstructured.RemoveNestedField(manifest.Object, "metadata", setByServer)
	}
	if manifest.GroupVersionKind() == target.SecretKind {
		return manifest, foldStringData(manifest)
	}
	return manifest, nil
}

func (r *run) resolve(ctx context.Context, t target.Target, reference cluster.ObjectReference, manifest *unstructured.Unstructured) error {
	if reference.DependsOn != nil {
		if _, err := r.require(ctx, t, *reference.DependsOn); err != nil {
			return err
		}
	}
	from := reference.PatchesFrom
	if from == nil {
		return nil
	}
	value, err := r.field(ctx, t, from.DependsOn, from.FieldPath)
	if err != nil {
		return err
	}
	to := fieldpath.Parse(cmp.Or(reference.ToFieldPath, from.FieldPath))
	if err := to.Store(manifest.Object, runtime.DeepCopyJSONValue(value)); err != nil {
		return outcome.Blocked(outcome.InvalidSpec, "cannot patch the manifest: %w", err)
	}
	return nil
}

// require returns an object, or waits for it to exist.
func (r *run) require(ctx context.Context, t target.Target, ref cluster.DependsOn) (*unstructured.Unstructured, error) {
	source, err := t.Source(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), ref.Namespace)
	if err != nil {
		return nil, err
	}
	found, err := r.read(ctx, source, ref.Name)
	if err != nil {
		return nil, err
	} else if found == nil {
		return nil, outcome.Blocked(outcome.Waiting, "%s %s does not exist", ref.Kind, ref.Name)
	}
	if t.GuardsSecrets(source.Kind) {
		if err := r.checkSecret(found); err != nil {
			return nil, err
		}
	}
	r.learnSecrets(found)
	return found, nil
}

// field returns a field of an object, or waits for it to exist.
func (r *run) field(ctx context.Context, t target.Target, ref cluster.DependsOn, path string) (any, error) {
	found, err := r.require(ctx, t, ref)
	if err != nil {
		return nil, err
	}
	value, err := fieldpath.Parse(path).Lookup(found.Object)
	if err == nil {
		return value, nil
	}
	reason := outcome.InvalidSpec
	if errors.Is(err, fieldpath.ErrNotFound) {
		reason = outcome.Waiting
	}
	return nil, outcome.Blocked(reason, "%s %s: %w", ref.Kind, ref.Name, err)
}

// foldStringData moves a Secret's stringData into data. Server-side apply does not
// track where stringData ends up, so it would never remove a key that came that way.
func foldStringData(secret *unstructured.Unstructured) error {
	texts, _ := secret.Object["stringData"].(map[string]any)
	for key, value := range texts {
		text, ok := value.(string)
		if !ok {
			return outcome.Blocked(outcome.InvalidSpec, "the manifest's stringData[%s] is not a string", key)
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(text))
		if secret.Object["data"] == nil {
			secret.Object["data"] = map[string]any{}
		}
		if err := unstructured.SetNestedField(secret.Object, encoded, "data", key); err != nil {
			return outcome.Blocked(outcome.InvalidSpec, "the manifest's data is not an object")
		}
	}
	if texts != nil {
		delete(secret.Object, "stringData")
	}
	return nil
}
