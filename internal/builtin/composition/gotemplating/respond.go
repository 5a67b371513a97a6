package gotemplating

import (
	"errors"
	"fmt"
	"maps"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

const (
	nameAnnotation  = "gotemplating.fn.crossplane.io/composition-resource-name"
	readyAnnotation = "gotemplating.fn.crossplane.io/ready"
	ttlAnnotation   = "gotemplating.fn.crossplane.io/ttl"
	metaAPIVersion  = "meta.gotemplating.fn.crossplane.io/v1alpha1"
)

// reply turns a template's documents into a response.
type reply struct {
	*traits
	call      *xfn.Call
	composite *fnv1.Resource
	resources map[string]*fnv1.Resource
	// named holds the resources that this template has composed.
	named map[string]bool
}

func (t *traits) respond(call *xfn.Call, documents []document) error {
	incoming := call.Request.GetDesired().GetComposite()
	r := &reply{
		traits:    t,
		call:      call,
		composite: &fnv1.Resource{Resource: object.OrEmpty(incoming.GetResource()), ConnectionDetails: maps.Clone(incoming.GetConnectionDetails())},
		resources: call.DesiredResources(),
		named:     make(map[string]bool, len(documents)),
	}
	for _, d := range documents {
		if err := r.add(d); err != nil {
			return fmt.Errorf("%s: %w", d, err)
		}
	}
	call.Response.Desired = &fnv1.State{Composite: r.composite, Resources: r.resources}
	if t.seesRequiredResources {
		r.publish(call.Request.GetExtraResources()) //nolint:staticcheck // The releases publish both.
		r.publish(call.Request.GetRequiredResources())
	}
	return nil
}

func (r *reply) add(d document) error {
	if d.merged > 1 {
		r.call.Warnf(`%d objects run together as %s, and only the last is kept; start each with a line "---"`, d.merged, d)
	}
	annotations, err := annotationsOf(d.fields)
	if err != nil && r.checksAnnotations {
		return err
	}
	name, named := annotations[nameAnnotation]
	apiVersion, kind, composite := object.Text(d.fields, "apiVersion"), object.Text(d.fields, "kind"), r.call.Composite()
	isOwnKind := apiVersion == object.Text(composite, "apiVersion") && kind == object.Text(composite, "kind")
	switch {
	case isOwnKind && named && !r.composesOwnKind:
		r.call.Warnf("%s has the composite's own kind, so it only sets the composite's status; composing it needs release v0.8.0 or later", d)
		return r.addComposite(d, annotations)
	case isOwnKind && !named:
		return r.addComposite(d, annotations)
	case apiVersion == metaAPIVersion:
		return r.addMeta(kind, d)
	case err != nil:
		return err
	case !named:
		return fmt.Errorf("it needs the annotation %s", nameAnnotation)
	}
	return r.addResource(name.GetStringValue(), d, annotations)
}

// annotationsOf returns the document's own map, not a copy.
func annotationsOf(fields *structpb.Struct) (map[string]*structpb.Value, error) {
	if metadata := object.Field(fields, "metadata"); !object.IsNull(metadata) && metadata.GetStructValue() == nil {
		return nil, errors.New("metadata must be an object")
	}
	annotations := object.Field(fields, "metadata", "annotations")
	if annotations != nil && annotations.GetStructValue() == nil {
		return nil, fmt.Errorf("metadata.annotations must be an object, not %s", object.TypeOf(annotations))
	}
	values := annotations.GetStructValue().GetFields()
	if key, found := firstNonString(values); found {
		return nil, fmt.Errorf("the annotation %s must be a string, not %s; quote it", key, object.TypeOf(values[key]))
	}
	return values, nil
}

func firstNonString(values map[string]*structpb.Value) (first string, found bool) {
	for key, value := range values {
		if _, ok := object.AsString(value); !ok && (!found || key < first) {
			first, found = key, true
		}
	}
	return first, found
}

// readiness returns fallback if there is no ready annotation.
func (t *traits) readiness(annotations map[string]*structpb.Value, fallback fnv1.Ready) (fnv1.Ready, error) {
	value, ok := annotations[readyAnnotation]
	if !ok {
		return fallback, nil
	}
	switch value.GetStringValue() {
	case "True":
		return fnv1.Ready_READY_TRUE, nil
	case "False":
		return fnv1.Ready_READY_FALSE, nil
	case "Unspecified":
		return fnv1.Ready_READY_UNSPECIFIED, nil
	case "Unknown":
		if taken, err := unknownReadiness.In(t.release); taken || err != nil {
			return fnv1.Ready_READY_UNSPECIFIED, err
		}
	}
	return fallback, fmt.Errorf("the annotation %s must be True, False or Unspecified, not %q", readyAnnotation, value.GetStringValue())
}

func (r *reply) addResource(name string, d document, annotations map[string]*structpb.Value) error {
	ready, err := r.readiness(annotations, fnv1.Ready_READY_UNSPECIFIED)
	if err != nil {
		return err
	}
	if r.named[name] {
		r.call.Warnf("two resources are named %q; the one at %s replaces the earlier", name, d.position(d.line))
	}
	// The document is not shared yet, so it may still be changed.
	delete(annotations, nameAnnotation)
	delete(annotations, readyAnnotation)
	r.named[name], r.resources[name] = true, &fnv1.Resource{Resource: d.fields, Ready: ready}
	return nil
}

// addComposite merges a document's status into the desired composite's.
func (r *reply) addComposite(d document, annotations map[string]*structpb.Value) error {
	if r.readiesComposite {
		var err error
		if r.composite.Ready, err = r.readiness(annotations, r.composite.GetReady()); err != nil {
			return err
		}
	} else if annotations[readyAnnotation] != nil {
		r.call.Warnf("the composite's ready annotation is ignored before release v0.12.0")
	}
	delete(annotations, nameAnnotation)
	delete(annotations, readyAnnotation)
	delete(annotations, ttlAnnotation)
	if paths := object.Ignored(d.fields, r.call.Composite()); len(paths) > 0 {
		r.call.Warnf("the composite's %s is dropped, since a template can set only its status", paths[0])
	}
	old, added := object.Field(r.composite.GetResource(), "status"), object.Field(d.fields, "status")
	for _, status := range []*structpb.Value{old, added} {
		if !object.IsNull(status) && status.GetStructValue() == nil {
			return fmt.Errorf("the composite's status must be an object, not %s", object.TypeOf(status))
		}
	}
	if old == nil && added == nil && r.readiesComposite {
		return nil
	}
	merged := object.Merge(old.GetStructValue(), added.GetStructValue())
	r.composite.Resource = object.With(r.composite.GetResource(), "status", structpb.NewStructValue(merged))
	return nil
}
