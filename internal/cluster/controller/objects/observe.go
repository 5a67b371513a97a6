package objects

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
)

const (
	redacted    = "[redacted]"
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	// maxManifests bounds the manifests in spec and status together. etcd takes 1.5 MiB.
	maxManifests = 1280 << 10
	// omittedAnnotation is in the status only, on a resource too large to show.
	omittedAnnotation = "fnpipe.dev/omitted"
)

// observe copies the live resource, which may be nil, into the status.
func (r *run) observe(live *unstructured.Unstructured, t target.Target) {
	r.object.Status.AtProvider.Manifest = nil
	if live != nil {
		r.object.Status.AtProvider.Manifest = &runtime.RawExtension{Raw: portray(live, &r.object.Spec, t.Local)}
	}
}

// portray returns a resource as the status shows it.
func portray(live *unstructured.Unstructured, spec *cluster.ObjectSpec, local bool) []byte {
	shown := live.DeepCopy()
	// It repeats the whole resource, with a Secret's values.
	unstructured.RemoveNestedField(shown.Object, "metadata", "annotations", lastApplied)
	switch kind := shown.GroupVersionKind(); {
	case kind == target.SecretKind && spec.SecretData != cluster.SecretDataReveal:
		data, _ := shown.Object["data"].(map[string]any)
		for key := range data {
			data[key] = redacted
		}
	case kind == objectKind && local:
		// Objects that observe each other would otherwise grow and change for ever.
		unstructured.RemoveNestedField(shown.Object, "status", "atProvider")
		shown.SetResourceVersion("")
	}
	// What was decoded from JSON can be encoded.
	text, _ := json.Marshal(shown.Object)
	if len(text)+len(spec.ForProvider.Manifest.Raw) > maxManifests {
		text, _ = json.Marshal(stub(live, len(text)).Object)
	}
	return text
}

func stub(live *unstructured.Unstructured, size int) *unstructured.Unstructured {
	s := &unstructured.Unstructured{}
	s.SetGroupVersionKind(live.GroupVersionKind())
	s.SetNamespace(live.GetNamespace())
	s.SetName(live.GetName())
	s.SetUID(live.GetUID())
	s.SetAnnotations(map[string]string{omittedAnnotation: fmt.Sprintf("%d bytes do not fit in the Object", size)})
	return s
}

// judge sets the condition Ready.
func (r *run) judge(ctx context.Context, live *unstructured.Unstructured) {
	if obstacle := r.obstacle(ctx, live); obstacle != "" {
		r.conditions.Set(outcome.Ready, false, "Unavailable", obstacle)
	} else {
		r.conditions.Set(outcome.Ready, true, "Available", "")
	}
}

// obstacle says why a resource is not ready, or nothing if it is.
func (r *run) obstacle(ctx context.Context, live *unstructured.Unstructured) string {
	if live == nil {
		return "the resource does not exist"
	}
	if live.GetDeletionTimestamp() != nil {
		return "the resource is being deleted"
	}
	switch readiness := r.object.Spec.Readiness; readiness.Policy {
	case cluster.ReadinessDeriveFromObject:
		return untrueCondition(live, outcome.Ready)
	case cluster.ReadinessAllTrue:
		return untrueCondition(live, "")
	case cluster.ReadinessCEL:
		if r.query == nil || r.query.text != readiness.CELQuery {
			r.query = compile(readiness.CELQuery)
		}
		if holds, err := r.query.holds(ctx, live.Object); err != nil {
			return "celQuery: " + err.Error()
		} else if !holds {
			return "celQuery is false"
		}
	}
	return ""
}

// untrueCondition wants at least one condition of a type, or with "" of any, and all of them true.
func untrueCondition(live *unstructured.Unstructured, only string) string {
	field, _, _ := unstructured.NestedFieldNoCopy(live.Object, "status", "conditions")
	conditions, _ := field.([]any)
	found := false
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		if only != "" && condition["type"] != only {
			continue
		}
		if found = true; condition["status"] != "True" {
			return fmt.Sprintf("the resource's condition %v is %v", condition["type"], condition["status"])
		}
	}
	switch {
	case found:
		return ""
	case only == "":
		return "the resource has no conditions"
	default:
		return "the resource has no condition " + only
	}
}
