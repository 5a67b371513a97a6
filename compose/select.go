package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// Select returns the Compositions that a cluster could choose for a composite
// resource, by name: the definition's enforced one, the resource's own
// compositionRef, those that match its selector, the definition's default, or any
// of its type. Of several, Crossplane takes one at random. If there is none, the
// error says what was wanted. definition may be nil.
func Select(composite *structpb.Struct, definition *crossplane.Definition, compositions []*crossplane.Composition) ([]*crossplane.Composition, error) {
	id := object.Identify(composite)
	name, labels := wanted(composite, definition)
	var matches []*crossplane.Composition
	for _, c := range compositions {
		if c.Spec.CompositeTypeRef == (crossplane.TypeReference{APIVersion: id.APIVersion, Kind: id.Kind}) &&
			(c.Metadata.Name == name || name == "" && hasLabels(c, labels)) {
			matches = append(matches, c)
		}
	}
	slices.SortFunc(matches, func(a, b *crossplane.Composition) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	switch {
	case len(matches) > 0:
		return matches, nil
	case name != "":
		return nil, fmt.Errorf("no Composition for %s is named %q", id.Kind, name)
	case len(labels.GetFields()) > 0:
		return nil, fmt.Errorf("no Composition for %s has the labels %s", id.Kind, formatLabels(labels))
	default:
		return nil, fmt.Errorf("no Composition is for kind %s of %s", id.Kind, id.APIVersion)
	}
}

func wanted(composite *structpb.Struct, definition *crossplane.Definition) (name string, labels *structpb.Struct) {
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

func hasLabels(c *crossplane.Composition, labels *structpb.Struct) bool {
	for key, want := range labels.GetFields() {
		if got, ok := c.Metadata.Labels[key]; !ok || got != want.GetStringValue() {
			return false
		}
	}
	return true
}

func formatLabels(labels *structpb.Struct) string {
	var pairs []string
	for key, value := range labels.GetFields() {
		pairs = append(pairs, fmt.Sprint(key, "=", value.AsInterface()))
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ",")
}
