package compose

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// SelectorError is the error of a compositionSelector that matches nothing.
type SelectorError struct{ Kind, Labels string }

func (e *SelectorError) Error() string {
	return fmt.Sprintf("no Composition for %s has the labels %s", e.Kind, e.Labels)
}

// Select returns the Compositions that a cluster could choose for a composite
// resource, by name: the definition's enforced one, the resource's own
// compositionRef, those that match its selector, the definition's default, or any
// of its type. Of several, Crossplane takes one at random. If there is none, the
// error says what was wanted. definition may be nil.
func Select(composite *structpb.Struct, definition *crossplane.Definition, compositions []*crossplane.Composition) ([]*crossplane.Composition, error) {
	id := object.Identify(composite)
	name, matchLabels := wanted(composite, definition)
	selector := labels.Set{}
	for key, value := range matchLabels.GetFields() {
		selector[key] = fmt.Sprint(value.AsInterface())
	}
	var matches []*crossplane.Composition
	for _, c := range compositions {
		if c.Spec.CompositeTypeRef == (crossplane.TypeReference{APIVersion: id.APIVersion, Kind: id.Kind}) &&
			(c.Metadata.Name == name || name == "" && selector.AsSelectorPreValidated().Matches(labels.Set(c.Metadata.Labels))) {
			matches = append(matches, c)
		}
	}
	slices.SortFunc(matches, func(a, b *crossplane.Composition) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	switch {
	case len(matches) > 0:
		return matches, nil
	case name != "":
		return nil, fmt.Errorf("no Composition for %s is named %q", id.Kind, name)
	case len(selector) > 0:
		return nil, &SelectorError{Kind: id.Kind, Labels: selector.String()}
	default:
		return nil, fmt.Errorf("no Composition is for kind %s of %s", id.Kind, id.APIVersion)
	}
}

func wanted(composite *structpb.Struct, definition *crossplane.Definition) (name string, matchLabels *structpb.Struct) {
	var spec crossplane.DefinitionSpec
	settings := object.Child(composite, "spec", "crossplane")
	if definition != nil {
		spec = definition.Spec
	}
	if definition == nil && settings == nil || definition.Legacy() {
		settings = object.Child(composite, "spec")
	}
	name = cmp.Or(spec.EnforcedCompositionRef.Name, object.Text(settings, "compositionRef", "name"))
	if selector := object.Child(settings, "compositionSelector"); name == "" && selector != nil {
		return "", object.Child(selector, "matchLabels")
	}
	return cmp.Or(name, spec.DefaultCompositionRef.Name), nil
}
