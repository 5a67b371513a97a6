package objects

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
)

const (
	finalizer = "fnpipe.dev/object"
	// recordsAnnotation lists the resources that an Object must delete, the current
	// one last. It is written with the finalizer, so neither a crash nor a renamed
	// manifest nor a reference that is gone can lose one. A tenant can edit it, so
	// it is trusted no more than the spec.
	recordsAnnotation = "fnpipe.dev/resources"
)

type record struct {
	cluster.DependsOn
	Config cluster.ProviderConfigReference `json:"providerConfigRef,omitzero"`
}

func recordsOf(object metav1.Object) (records []record) {
	if text := object.GetAnnotations()[recordsAnnotation]; text == "" || json.Unmarshal([]byte(text), &records) != nil {
		return nil
	}
	return slices.DeleteFunc(records, func(r record) bool { return r.Name == "" })
}

func (r *run) addRecord(ctx context.Context, desired *unstructured.Unstructured) error {
	current := record{DependsOn: cluster.DependsOn{
		APIVersion: desired.GetAPIVersion(), Kind: desired.GetKind(), Namespace: desired.GetNamespace(), Name: desired.GetName(),
	}}
	if ref := r.object.Spec.ProviderConfigRef; ref != nil {
		current.Config = *ref
	}
	former := slices.DeleteFunc(recordsOf(r.object), func(r record) bool { return r == current })
	return r.setRecords(ctx, append(former, current))
}

// setRecords stores the records, and keeps the finalizer for just as long as there are any.
func (r *run) setRecords(ctx context.Context, records []record) error {
	if slices.Equal(records, recordsOf(r.object)) && controllerutil.ContainsFinalizer(r.object, finalizer) == (len(records) > 0) {
		return nil
	}
	changed := r.object.DeepCopy()
	if len(records) == 0 {
		controllerutil.RemoveFinalizer(changed, finalizer)
		delete(changed.Annotations, recordsAnnotation)
	} else {
		text, err := json.Marshal(records)
		if err != nil {
			return err
		}
		controllerutil.AddFinalizer(changed, finalizer)
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, recordsAnnotation, string(text))
	}
	r.wrote = true
	err := r.client.Patch(ctx, changed, client.MergeFromWithOptions(r.object, client.MergeFromWithOptimisticLock{}))
	if len(records) == 0 {
		err = client.IgnoreNotFound(err)
	}
	if err == nil {
		r.object.ObjectMeta = changed.ObjectMeta
	}
	return err
}
