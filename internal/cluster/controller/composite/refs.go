package composite

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fnpipe/fnpipe/internal/object"
)

const (
	finalizer = "fnpipe.dev/composite"
	// xrManager is the field manager of our writes to an XR.
	xrManager = "fnpipe.dev/composite"
)

// ref is an entry of resourceRefs: Crossplane's, with the resource's name in the pipeline.
type ref struct {
	object.Identity
	resourceName string
}

func parseRef(item any) ref {
	fields, _ := item.(map[string]any)
	text := func(key string) string {
		value, _ := fields[key].(string)
		return value
	}
	return ref{
		Identity:     object.Identity{APIVersion: text("apiVersion"), Kind: text("kind"), Namespace: text("namespace"), Name: text("name")},
		resourceName: text("resourceName"),
	}
}

func (p *pass) formatRef(id object.Identity, resourceName string) any {
	fields := map[string]any{"apiVersion": id.APIVersion, "kind": id.Kind, "name": id.Name}
	if id.Namespace != "" && !p.namespaced() {
		fields["namespace"] = id.Namespace
	}
	if resourceName != "" {
		fields["resourceName"] = resourceName
	}
	return fields
}

// record writes down all that may exist from now on, with the finalizer and the
// choice of Composition. A reference stays until its resource is seen to be gone.
func (p *pass) record(ctx context.Context, c *composition, targets []*target, leftovers []existing) error {
	refs := []any{}
	for _, t := range targets {
		if t.err == nil {
			refs = append(refs, p.formatRef(t.id, t.name))
		}
	}
	for _, e := range leftovers {
		refs = append(refs, p.formatRef(identify(e.live), e.name))
	}
	finalizers, recorded := p.xr.GetFinalizers(), p.recordedRefs(p.xr)
	chosen, _, _ := unstructured.NestedString(p.xr.Object, p.setting("compositionRef", "name")...)
	if !slices.Contains(finalizers, finalizer) {
		finalizers = append(finalizers, finalizer)
	} else if chosen == c.Metadata.Name && slices.EqualFunc(refs, recorded, reflect.DeepEqual) {
		return nil
	}
	patch := map[string]any{}
	if err := errors.Join(
		unstructured.SetNestedField(patch, refs, p.setting("resourceRefs")...),
		unstructured.SetNestedField(patch, c.Metadata.Name, p.setting("compositionRef", "name")...),
	); err != nil {
		return err
	}
	return p.patchXR(ctx, patch, finalizers)
}

func (p *pass) patchXR(ctx context.Context, patch map[string]any, finalizers []string) error {
	patch["metadata"] = map[string]any{"resourceVersion": p.xr.GetResourceVersion(), "finalizers": finalizers}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return p.wrote(p.client.Namespace(p.xr.GetNamespace()).Patch(ctx, p.xr.GetName(), types.MergePatchType, body, metav1.PatchOptions{FieldManager: xrManager}))
}
