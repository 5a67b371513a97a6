package xrender

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema"
)

// admitRoot finds a given XR's Composition, and defaults and validates the XR.
func (j *job) admitRoot(ctx context.Context, o *structpb.Struct) (*composite, error) {
	id := object.Identify(o)
	if id.APIVersion == "" || id.Kind == "" || id.Name == "" {
		return nil, errors.New("a composite resource needs an apiVersion, a kind and a metadata.name, each a string")
	}
	c := &composite{object: o, definition: j.types.Of(id)}
	if c.definition == nil && len(j.types) > 0 {
		j.warnf(c, "no XRD defines %s, so it is neither defaulted nor validated", id.Kind)
	}
	if err := j.admit(ctx, c); err != nil {
		return nil, err
	}
	j.checkRoot(c)
	err := j.choose(c)
	if err == nil {
		return c, nil
	}
	switch candidates := j.catalog.ofType(object.Identify(c.object)); {
	case len(candidates) == 1:
		c.composition = candidates[0]
		report := j.warnf // A cluster may have a Composition of that name.
		if _, unmatched := errors.AsType[*compose.SelectorError](err); unmatched {
			report = j.refusef
		}
		report(c, "%v; using %q, the only one given", err, c.composition.Metadata.Name)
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
func (j *job) admitNested(ctx context.Context, parent *composite, o *structpb.Struct) (*composite, error) {
	id := object.Identify(o)
	c := &composite{object: o, definition: j.types.Of(id), parent: parent}
	if j.types.IsClaim(id) {
		j.warnf(parent, "the composed %s is a claim, and is not rendered in turn", id)
		return nil, nil
	}
	if len(j.catalog.ofType(j.composedAs(id))) == 0 {
		return nil, nil
	}
	if err := j.admit(ctx, c); err != nil {
		return nil, err
	}
	if err := j.choose(c); err != nil {
		j.warnf(c, "it is not rendered in turn, because %v", err)
		return nil, nil
	}
	return c, nil
}

// composedAs converts to the version that a cluster composes, unless a Composition
// is for the one given, or it takes a webhook to get there.
func (w *World) composedAs(id object.Identity) object.Identity {
	t := w.types.Of(id)
	if t == nil || t.Spec.Conversion.Strategy == "Webhook" || len(w.catalog.ofType(id)) > 0 {
		return id
	}
	return w.types.ComposedAs(id)
}

func (j *job) admit(ctx context.Context, c *composite) error {
	if c.definition == nil {
		return nil
	}
	id := object.Identify(c.object)
	j.checkManifest(c.definition)
	admitted, unknown, err := j.cluster.Schemas.Admit(ctx, c.object)
	c.faults = schema.UnknownFields(unknown)
	if invalid, ok := errors.AsType[*schema.InvalidError](err); ok && admitted != nil {
		c.faults = append(c.faults, invalid.Violations...)
	} else if err != nil {
		return err
	}
	if c.definition.Scope() != crossplane.ScopeNamespaced && id.Namespace != "" {
		j.warnf(c, "its XRD is cluster-scoped, so a cluster would drop its namespace")
	}
	c.object = object.SetText(admitted, j.composedAs(id).APIVersion, "apiVersion")
	return nil
}

func (j *job) warnOfPruning(c *composite, paths []string) {
	for _, path := range paths {
		j.warnf(c, "%s is not in the XRD's schema, and is pruned", path)
	}
}

func (j *job) choose(c *composite) error {
	matches, err := compose.Select(c.object, c.definition, j.catalog.compositions)
	if err != nil {
		return err
	}
	if c.composition = matches[0]; len(matches) > 1 {
		j.warnf(c, "%d Compositions suit it, of which a cluster takes one at random; using %q", len(matches), c.composition.Metadata.Name)
	}
	return nil
}
