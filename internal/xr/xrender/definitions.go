package xrender

import (
	"fmt"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema"
)

// Definitions has XRDs, by the kinds of their XRs and of their claims.
type Definitions map[object.GroupKind]*crossplane.Definition

// Add reads an XRD, and gives a store its schemas.
func (all Definitions) Add(d manifest.Document, schemas *schema.Store) (*crossplane.Definition, error) {
	t := &crossplane.Definition{}
	if err := d.Decode(t); err != nil {
		return nil, err
	}
	if err := schemas.AddDefinition(t); err != nil {
		return nil, fmt.Errorf("%s: XRD %s: %w", d.Position(), t.Metadata.Name, err)
	}
	all[object.GroupKind{Group: t.Spec.Group, Kind: t.Spec.Names.Kind}] = t
	if claim := t.Spec.ClaimNames.Kind; claim != "" && t.Legacy() {
		all[object.GroupKind{Group: t.Spec.Group, Kind: claim}] = t
	}
	return t, nil
}

// Of returns the XRD of an XR or a claim, or nil.
func (all Definitions) Of(id object.Identity) *crossplane.Definition { return all[id.GroupKind()] }

// IsClaim reports whether an XRD has the kind for its claims.
func (all Definitions) IsClaim(id object.Identity) bool {
	t := all.Of(id)
	return t != nil && t.Spec.Names.Kind != id.Kind
}

// ComposedAs returns an XR's identity in the version that a cluster composes.
func (all Definitions) ComposedAs(id object.Identity) object.Identity {
	if t := all.Of(id); t != nil {
		for _, version := range t.Spec.Versions {
			if version.Referenceable {
				id.APIVersion = t.Spec.Group + "/" + version.Name
			}
		}
	}
	return id
}

// AddCRDs gives a store those of the files and folders that a user has named. A later one wins.
func AddCRDs(schemas *schema.Store, paths []string) error {
	for _, path := range paths {
		if count, err := schemas.AddFiles(path); err != nil {
			return err
		} else if count == 0 {
			return fmt.Errorf("%s holds no CRD or XRD", path)
		}
	}
	return nil
}
