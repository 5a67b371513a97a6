package objects

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
)

// publishConnection writes the connection Secret once every detail exists.
func (r *run) publishConnection(ctx context.Context, t target.Target) error {
	ref := r.object.Spec.WriteConnectionSecretToRef
	if ref == nil {
		return nil
	}
	data := map[string]any{}
	for i, detail := range r.object.Spec.ConnectionDetails {
		from := cluster.DependsOn{APIVersion: detail.APIVersion, Kind: detail.Kind, Namespace: detail.Namespace, Name: detail.Name}
		value, err := r.field(ctx, t, from, detail.FieldPath)
		if err != nil {
			return fmt.Errorf("spec.connectionDetails[%d]: %w", i, err)
		}
		data[detail.ToConnectionSecretKey] = encodeDetail(detail, value)
	}
	if err := r.writeSecret(ctx, ref.Name, data); err != nil {
		return fmt.Errorf("connection Secret %s: %w", ref.Name, err)
	}
	return nil
}

// encodeDetail returns a string, or the JSON of any other value, in base64.
func encodeDetail(detail cluster.ConnectionDetail, value any) string {
	text, isString := value.(string)
	if !isString {
		encoded, _ := json.Marshal(value) // It was decoded from JSON.
		return base64.StdEncoding.EncodeToString(encoded)
	}
	if isEncoded := detail.APIVersion == "v1" && detail.Kind == "Secret" && strings.HasPrefix(detail.FieldPath, "data"); isEncoded {
		return text
	}
	return base64.StdEncoding.EncodeToString([]byte(text))
}

func (r *run) writeSecret(ctx context.Context, name string, data map[string]any) error {
	source := r.targets.Local(target.SecretKind, r.object.Namespace)
	secrets, err := source.Client()
	if err != nil {
		return err
	}
	secret, err := r.read(ctx, source, name)
	if err == nil && secret == nil {
		secret, err = fetch(ctx, source, name) // The last pass may have made it.
	}
	if err != nil {
		return err
	}
	if secret == nil {
		secret = &unstructured.Unstructured{Object: map[string]any{"type": crossplane.ConnectionSecretType, "data": data}}
		secret.SetGroupVersionKind(target.SecretKind)
		secret.SetName(name)
		secret.SetAnnotations(map[string]string{makerAnnotation: r.key()})
		secret.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(r.object, objectKind)})
		r.wrote = true
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
		return err
	}
	current, _ := secret.Object["data"].(map[string]any)
	switch {
	case metav1.IsControlledBy(secret, r.object) && maps.Equal(current, data):
		return nil
	case metav1.IsControlledBy(secret, r.object):
		return r.patchSecret(ctx, secret, secret.GetOwnerReferences(), data)
	case metav1.GetControllerOfNoCopy(secret) == nil && secret.Object["type"] == crossplane.ConnectionSecretType &&
		(r.isMarked(secret) || r.invitedBy(secret, cluster.AdoptAnnotation)):
		return r.patchSecret(ctx, secret, append(secret.GetOwnerReferences(), *metav1.NewControllerRef(r.object, objectKind)), data)
	}
	return outcome.Blocked(notOurs, "it exists, and is not this Object's")
}

// freeSecret keeps the connection Secret from going with the Object.
func (r *run) freeSecret(ctx context.Context) error {
	ref := r.object.Spec.WriteConnectionSecretToRef
	if ref == nil {
		return nil
	}
	secret, err := fetch(ctx, r.targets.Local(target.SecretKind, r.object.Namespace), ref.Name)
	if secret == nil || !metav1.IsControlledBy(secret, r.object) {
		return err
	}
	others := slices.DeleteFunc(secret.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == r.object.UID })
	return r.patchSecret(ctx, secret, others, secret.Object["data"])
}

func (r *run) patchSecret(ctx context.Context, secret *unstructured.Unstructured, owners []metav1.OwnerReference, data any) error {
	secrets, err := r.targets.Local(target.SecretKind, r.object.Namespace).Client()
	if err != nil {
		return err
	}
	patch, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": secret.GetResourceVersion()},
		{"op": "add", "path": "/metadata/annotations", "value": labels.Merge(secret.GetAnnotations(), labels.Set{makerAnnotation: r.key()})},
		{"op": "add", "path": "/metadata/ownerReferences", "value": owners},
		{"op": "add", "path": "/data", "value": data},
	})
	if err != nil {
		return err
	}
	r.wrote = true
	_, err = secrets.Patch(ctx, secret.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{})
	return err
}
