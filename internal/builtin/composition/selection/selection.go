// Package selection is how function-extra-resources and
// function-environment-configs ask for resources and choose among the answers.
package selection

import (
	"errors"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// Reference is an input's choice of one resource by name.
type Reference struct {
	Name string `json:"name"`
}

// Selector is an input's choice of resources by label.
type Selector struct {
	MatchLabels     []Label `json:"matchLabels"`
	MinMatch        *uint64 `json:"minMatch"`
	MaxMatch        *uint64 `json:"maxMatch"`
	SortByFieldPath string  `json:"sortByFieldPath"`
}

// Label is one label of a [Selector], with a value of its own or the composite's.
type Label struct {
	Type                string  `json:"type"`
	Key                 string  `json:"key"`
	Value               *string `json:"value"`
	ValueFromFieldPath  *string `json:"valueFromFieldPath"`
	FromFieldPathPolicy string  `json:"fromFieldPathPolicy"`
}

// Query is one requirement of a step.
type Query struct {
	// Key names the requirement in requests and responses.
	Key              string
	APIVersion, Kind string
	Namespace        *string

	// Reference or Selector is set by [Query.Choose]. With neither, nothing is asked for.
	Reference *Reference
	Selector  *Selector

	// ReadsEnvironment knows labels of the type FromEnvironmentFieldPath, which are otherwise passed over.
	ReadsEnvironment bool

	labelPaths []fieldpath.Path
	sortPath   fieldpath.Path
}

// Choose completes the query from an input's type, ref and selector fields.
func (q *Query) Choose(sourceType string, ref *Reference, selector *Selector) error {
	switch sourceType {
	case "Reference", "":
		if q.Reference = ref; ref == nil {
			return errors.New("ref is required for the type Reference, which is the default")
		}
	case "Selector":
		if q.Selector = selector; selector == nil {
			return errors.New("selector is required for the type Selector")
		}
		return q.parsePaths()
	}
	return nil
}

func (q *Query) parsePaths() error {
	q.sortPath = fieldpath.Parse("metadata.name")
	if q.Selector.SortByFieldPath != "" {
		q.sortPath = fieldpath.Parse(q.Selector.SortByFieldPath)
	}
	q.labelPaths = make([]fieldpath.Path, len(q.Selector.MatchLabels))
	for i, label := range q.Selector.MatchLabels {
		switch {
		case label.Type == "Value" && label.Value == nil:
			return fmt.Errorf("selector.matchLabels[%d].value is required for the type Value", i)
		case q.sourceOf(label) == "":
		case label.ValueFromFieldPath == nil:
			return fmt.Errorf("selector.matchLabels[%d].valueFromFieldPath is required unless the type is Value", i)
		default:
			q.labelPaths[i] = fieldpath.Parse(*label.ValueFromFieldPath)
		}
	}
	return nil
}

// FromEnvironment reports whether the label's value is the environment's.
func (l Label) FromEnvironment() bool { return l.Type == "FromEnvironmentFieldPath" }

// sourceOf names the object that a label's path is followed in, if there is one.
func (q *Query) sourceOf(l Label) string {
	switch {
	case l.Type == "" || l.Type == "FromCompositeFieldPath":
		return "composite"
	case l.FromEnvironment() && q.ReadsEnvironment:
		return "environment"
	}
	return ""
}

// Protocol says which fields of RunFunction carry requirements and answers.
type Protocol bool

// Crossplane v2 renamed extra resources to required resources, and serves both.
const (
	ExtraResources    Protocol = false
	RequiredResources Protocol = true
)

// Ask puts the queries in the response's requirements, and returns the answers
// that the request holds from an earlier round. Labels see the response's environment.
func (p Protocol) Ask(call *xfn.Call, queries []*Query) (map[string]*fnv1.Resources, error) {
	selectors := make(map[string]*fnv1.ResourceSelector, len(queries))
	for _, q := range queries {
		selector, err := q.selectorFor(call)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", q.Key, err)
		}
		if selector != nil {
			selectors[q.Key] = selector
		} else if s := q.Selector; s != nil && (len(s.MatchLabels) == 0 || s.MinMatch != nil && *s.MinMatch > 0) {
			call.Warnf("%s: the selector has no labels, so nothing is fetched and minMatch is not checked", q.Key)
		}
	}
	if p == RequiredResources {
		call.Response.Requirements = &fnv1.Requirements{Resources: selectors}
		return call.Request.GetRequiredResources(), nil
	}
	call.Response.Requirements = &fnv1.Requirements{ExtraResources: selectors} // Older releases know no other field.
	return call.Request.GetExtraResources(), nil                               //nolint:staticcheck // As above.
}

// selectorFor returns nil if there is neither a name nor a label to ask by.
func (q *Query) selectorFor(call *xfn.Call) (*fnv1.ResourceSelector, error) {
	out := &fnv1.ResourceSelector{ApiVersion: q.APIVersion, Kind: q.Kind, Namespace: q.Namespace}
	if q.Reference != nil {
		out.Match = &fnv1.ResourceSelector_MatchName{MatchName: q.Reference.Name}
		return out, nil
	}
	if q.Selector == nil {
		return nil, nil
	}
	labels, err := q.labelsFor(call)
	if len(labels) == 0 {
		return nil, err
	}
	out.Match = &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: labels}}
	return out, nil
}

func (q *Query) labelsFor(call *xfn.Call) (map[string]string, error) {
	labels := make(map[string]string, len(q.Selector.MatchLabels))
	for i, label := range q.Selector.MatchLabels {
		if label.Type == "Value" {
			labels[label.Key] = *label.Value
		}
		source, from := q.sourceOf(label), call.Composite()
		if source == "" {
			continue
		} else if label.FromEnvironment() {
			from = object.Child(call.Response.GetContext(), xfn.EnvironmentKey)
		}
		value, err := q.labelPaths[i].Get(from)
		text, isString := object.AsString(value)
		switch {
		case isString:
			labels[label.Key] = text
		case label.FromFieldPathPolicy == "Optional":
		case err != nil:
			return nil, fmt.Errorf("label %q: the %s's %w", label.Key, source, err)
		default:
			return nil, fmt.Errorf("label %q: the %s's %s is %s, not a string", label.Key, source, q.labelPaths[i], object.TypeOf(value))
		}
	}
	return labels, nil
}
