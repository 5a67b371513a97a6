package gotemplating

import (
	"fmt"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

type requirement struct {
	APIVersion  string            `json:"apiVersion"`
	Kind        string            `json:"kind"`
	MatchName   string            `json:"matchName"`
	MatchLabels map[string]string `json:"matchLabels"`
	Namespace   string            `json:"namespace"`
}

func (r *reply) addRequirements(d document) error {
	var requirements map[string]requirement
	if err := d.read("requirements", &requirements); err != nil || len(requirements) == 0 {
		return err
	}
	if r.call.Response.GetRequirements() == nil {
		r.call.Response.Requirements = &fnv1.Requirements{
			ExtraResources: map[string]*fnv1.ResourceSelector{}, // Crossplane v1 knows no other field.
			Resources:      map[string]*fnv1.ResourceSelector{},
		}
	}
	extra := r.call.Response.GetRequirements().GetExtraResources() //nolint:staticcheck // As above.
	for _, key := range slices.Sorted(maps.Keys(requirements)) {
		if extra[key] != nil {
			return fmt.Errorf("two requirements are named %q", key)
		}
		wanted := requirements[key]
		selector, err := r.selectorFor(key, wanted)
		if err != nil {
			return err
		}
		if r.seesRequiredResources {
			r.call.Response.Requirements.Resources[key] = selector
		}
		if wanted.Namespace == "" || !r.seesRequiredResources {
			extra[key] = selector
		}
	}
	return nil
}

func (r *reply) selectorFor(key string, wanted requirement) (*fnv1.ResourceSelector, error) {
	selector := &fnv1.ResourceSelector{
		ApiVersion: wanted.APIVersion,
		Kind:       wanted.Kind,
		Match:      &fnv1.ResourceSelector_MatchName{MatchName: wanted.MatchName},
	}
	if wanted.MatchName == "" {
		selector.Match = &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: wanted.MatchLabels}}
	}
	keepsForLabels, unknown := namespacedLabels.In(r.release)
	switch {
	case wanted.Namespace == "":
	case !r.seesRequiredResources:
		r.call.Warnf("requirement %q: a namespace is ignored before release v0.12.0", key)
	case wanted.MatchName == "" && unknown != nil:
		return nil, fmt.Errorf("requirement %q: %w", key, unknown)
	case wanted.MatchName == "" && !keepsForLabels:
		r.call.Warnf("requirement %q: a namespace is ignored without matchName, so every namespace is searched", key)
	default:
		selector.Namespace = &wanted.Namespace
	}
	return selector, nil
}

// publish leaves fetched resources in the context for later steps, in the shape
// that getExtraResourcesFromContext reads.
func (r *reply) publish(fetched map[string]*fnv1.Resources) {
	if len(fetched) == 0 {
		return
	}
	lists := make(map[string]*structpb.Value, len(fetched))
	for key, resources := range fetched {
		items := make([]*structpb.Value, len(resources.GetItems()))
		for i, item := range resources.GetItems() {
			items[i] = objectWith("resource", structpb.NewStructValue(object.OrEmpty(item.GetResource())))
		}
		lists[key] = structpb.NewStructValue(&structpb.Struct{})
		if len(items) > 0 {
			lists[key] = objectWith("items", structpb.NewListValue(&structpb.ListValue{Values: items}))
		}
	}
	earlier := object.Field(r.mergeBase(), xfn.ExtraResourcesKey).GetStructValue()
	r.call.SetContext(xfn.ExtraResourcesKey, object.Overlay(earlier, &structpb.Struct{Fields: lists}))
}

func objectWith(key string, value *structpb.Value) *structpb.Value {
	return structpb.NewStructValue(object.With(nil, key, value))
}
