package xrender

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
)

// admitRoot finds a given XR's Composition, and defaults and validates the XR.
func (j *job) admitRoot(o *structpb.Struct) (*composite, error) {
	id := object.Identify(o)
	if id.APIVersion == "" || id.Kind == "" || id.Name == "" {
		return nil, errors.New("a composite resource needs an apiVersion, a kind and a metadata.name, each a string")
	}
	c := &composite{object: o, definition: j.typeOf(id)}
	if c.definition == nil && len(j.types) > 0 {
		j.warnf(c, "no XRD defines %s, so it is neither defaulted nor validated", id.Kind)
	}
	if err := j.admit(c); err != nil {
		return nil, err
	}
	err := j.choose(c)
	if err == nil {
		return c, nil
	}
	switch candidates := j.catalog.ofType(object.Identify(c.object)); {
	case len(candidates) == 1:
		c.composition = candidates[0]
		j.warnf(c, "%v; using %q, the only one given", err, c.composition.Metadata.Name)
		return c, nil
	case len(candidates) > 0:
		return nil, err
	case c.definition == nil && id.Namespace != "":
		return nil, fmt.Errorf("%w, only for %s; if it is a claim, give its XRD with --xrd", err, j.catalog.types())
	default:
		return nil, fmt.Errorf("%w, only for %s", err, j.catalog.types())
	}
}

// admitNested returns nil unless a composed resource is an XR whose Composition is given.
func (j *job) admitNested(parent *composite, o *structpb.Struct) (*composite, error) {
	id := object.Identify(o)
	c := &composite{object: o, definition: j.typeOf(id), parent: parent}
	if c.definition != nil && c.definition.Spec.Names.Kind != id.Kind {
		j.warnf(parent, "the composed %s is a claim, and is not rendered in turn", id)
		return nil, nil
	}
	if len(j.catalog.ofType(j.composedAs(id))) == 0 {
		return nil, nil
	}
	if err := j.admit(c); err != nil {
		return nil, err
	}
	if err := j.choose(c); err != nil {
		j.warnf(c, "it is not rendered in turn, because %v", err)
		return nil, nil
	}
	return c, nil
}

// composedAs converts to the version that a cluster composes, unless a Composition is for the one given.
func (w *World) composedAs(id object.Identity) object.Identity {
	if t := w.typeOf(id); t != nil && t.ComposedAs() != "" && len(w.catalog.ofType(id)) == 0 {
		id.APIVersion = t.ComposedAs()
	}
	return id
}

func (j *job) admit(c *composite) error {
	if c.definition == nil {
		return nil
	}
	id := object.Identify(c.object)
	admitted, unknown, err := c.definition.Admit(c.object)
	for _, path := range unknown {
		j.warnf(c, "%s is not in the XRD's schema, and is pruned", path)
	}
	if err != nil {
		return err
	}
	if namespaced := c.definition.Scope() == crossplane.ScopeNamespaced; namespaced && id.Namespace == "" {
		j.warnf(c, "its XRD is namespaced but it has no namespace, so it is rendered as if cluster-scoped")
	} else if !namespaced && id.Namespace != "" {
		j.warnf(c, "its XRD is cluster-scoped, so a cluster would drop its namespace")
	}
	c.object = object.SetText(admitted, j.composedAs(id).APIVersion, "apiVersion")
	return nil
}

func (j *job) choose(c *composite) error {
	var definition *crossplane.Definition
	if c.definition != nil {
		definition = c.definition.Definition
	}
	matches, err := compose.Select(c.object, definition, j.catalog.compositions)
	if err != nil {
		return err
	}
	if c.composition = matches[0]; len(matches) > 1 {
		j.warnf(c, "%d Compositions suit it, of which a cluster takes one at random; using %q", len(matches), c.composition.Metadata.Name)
	}
	return nil
}
