package kcl

import (
	"fmt"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

const (
	nameAnnotation  = "krm.kcl.dev/composition-resource-name"
	readyAnnotation = "krm.kcl.dev/ready"
	metaAPIVersion  = "meta.krm.kcl.dev/v1alpha1"
)

// reply turns a program's items into a response.
type reply struct {
	*step
	call      *xfn.Call
	composite *fnv1.Resource
	resources map[string]*fnv1.Resource
	// named has the item that last took each name.
	named map[string]item
	meta
}

func (s *step) respond(call *xfn.Call, items []item) error {
	r := &reply{
		step: s, call: call, resources: call.DesiredResources(), named: make(map[string]item, len(items)),
		composite: &fnv1.Resource{
			Resource:          desiredComposite(call),
			ConnectionDetails: maps.Clone(call.Request.GetDesired().GetComposite().GetConnectionDetails()),
		},
	}
	add := map[string]func(item) error{
		targetDefault: r.addByKind, targetResources: r.overlayResource, targetXR: r.patchComposite,
		targetPatchDesired: r.patchResource, targetPatchResources: r.patchResource,
	}[s.Spec.Target]
	if s.Spec.Target == targetPatchResources {
		for _, given := range s.Spec.Resources {
			r.resources[given.Name] = &fnv1.Resource{Resource: given.Base}
		}
	}
	for _, it := range items {
		if err := add(it); err != nil {
			return fmt.Errorf("%s: %w", it.describe(), err)
		}
	}
	if s.Spec.Target != targetDefault && s.Spec.Target != targetXR {
		if err := r.readyAll(); err != nil {
			return err
		}
	}
	call.Response.Desired = &fnv1.State{Composite: r.composite, Resources: r.resources}
	return r.finishMeta()
}

// addByKind serves the target Default.
func (r *reply) addByKind(it item) error {
	switch id, composite := object.Identify(it.Struct), object.Identify(r.call.Composite()); {
	case id.APIVersion == composite.APIVersion && id.Kind == composite.Kind:
		return r.mergeStatus(it)
	case id.APIVersion == metaAPIVersion:
		return r.addMeta(id.Kind, it)
	}
	name, resource := r.takeName(it)
	if err := r.claim(name, it); err != nil {
		return err
	}
	readied, err := r.takeReadiness(&fnv1.Resource{Resource: resource})
	r.resources[name] = readied
	return err
}

func (r *reply) mergeStatus(it item) error {
	old, added := object.Field(r.composite.GetResource(), "status"), object.Field(it.Struct, "status")
	for _, status := range []*structpb.Value{old, added} {
		if !object.IsNull(status) && status.GetStructValue() == nil {
			return fmt.Errorf("status is %s, not an object", object.TypeOf(status))
		}
	}
	if object.Annotation(it.Struct, nameAnnotation) != "" {
		r.call.Warnf("%s has the composite's own kind, so it only sets the composite's status; the target Resources would compose it", it.describe())
	}
	r.composite.Resource = object.With(r.composite.GetResource(), "status", structpb.NewStructValue(object.Merge(old.GetStructValue(), added.GetStructValue())))
	return nil
}

// overlayResource serves the target Resources, where an item replaces the top-level fields of a resource with its name.
func (r *reply) overlayResource(it item) error {
	if object.Text(it.Struct, "apiVersion") == metaAPIVersion {
		r.call.Warnf("%s is composed like any resource, because only the target Default reads the kinds of %s", it.describe(), metaAPIVersion)
	}
	name, resource := r.takeName(it)
	r.resources[name] = &fnv1.Resource{Resource: object.Overlay(r.resources[name].GetResource(), resource)}
	return r.claim(name, it)
}

func (r *reply) claim(name string, it item) error {
	if name == "" {
		r.call.Warnf("%s has no name in the pipeline, so Crossplane cannot find it again; give it a metadata.name or the annotation %s", it.describe(), nameAnnotation)
	}
	earlier, taken := r.named[name]
	r.named[name] = it
	switch {
	case taken && r.refusesDuplicates:
		return fmt.Errorf("%s is also named %q; give each its own metadata.name or annotation %s", earlier.describe(), name, nameAnnotation)
	case taken:
		r.call.Warnf("%s and %s are both named %q, so they make one resource", earlier.describe(), it.describe(), name)
	}
	return nil
}

// takeName returns an item's name in the pipeline, and the item without the annotation for that.
func (r *reply) takeName(it item) (string, *structpb.Struct) {
	if key := r.unreadableAnnotation(it.Struct); key != "" {
		r.call.Warnf("%s: the annotation %s is not a string, so the release reads none of its annotations", it.describe(), key)
	}
	name, found, rest := r.takeAnnotation(it.Struct, nameAnnotation)
	if !found {
		name = object.Identify(rest).Name
	}
	return name, rest
}

func (r *reply) takeAnnotation(o *structpb.Struct, key string) (value string, found bool, rest *structpb.Struct) {
	annotations := object.Child(o, "metadata", "annotations")
	if annotations == nil || r.unreadableAnnotation(o) != "" {
		return "", false, o
	}
	kept := make(object.Fields, len(annotations.GetFields()))
	for name, text := range annotations.GetFields() {
		if name == key {
			value, found = text.GetStringValue(), true
		} else {
			kept[name] = structpb.NewStringValue(text.GetStringValue())
		}
	}
	return value, found, object.Set(o, object.Map(kept), "metadata", "annotations")
}

// unreadableAnnotation returns the first key whose value keeps Kubernetes' helpers from reading any, or "".
func (r *reply) unreadableAnnotation(o *structpb.Struct) (first string) {
	for key, value := range object.Child(o, "metadata", "annotations").GetFields() {
		_, isString := object.AsString(value)
		if readable := isString || r.takesNullAnnotations && object.IsNull(value); !readable && (first == "" || key < first) {
			first = key
		}
	}
	return first
}

func (r *reply) takeReadiness(resource *fnv1.Resource) (*fnv1.Resource, error) {
	value, found, rest := r.takeAnnotation(resource.GetResource(), readyAnnotation)
	if !found {
		return resource, nil
	}
	for ready, name := range readinessNames {
		if name == value {
			return &fnv1.Resource{Resource: rest, Ready: ready}, nil
		}
	}
	return nil, fmt.Errorf("the annotation %s must be True, False or Unspecified, not %q", readyAnnotation, value)
}

// readyAll reads the ready annotation of every desired resource, also of earlier steps.
func (r *reply) readyAll() (err error) {
	for _, name := range slices.Sorted(maps.Keys(r.resources)) {
		if r.readiesEveryTarget {
			if r.resources[name], err = r.takeReadiness(r.resources[name]); err != nil {
				return fmt.Errorf("the resource %q: %w", name, err)
			}
		} else if object.Annotation(r.resources[name].GetResource(), readyAnnotation) != "" {
			r.call.Warnf("the resource %q: before release v0.11.6, only the target Default reads the annotation %s", name, readyAnnotation)
		}
	}
	return nil
}
