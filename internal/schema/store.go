// Package schema knows the schemas of kinds, and applies them with the API
// server's own libraries. A schema is compiled when it is first used.
package schema

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// Store holds the schemas of kinds. Once it is filled it is safe for concurrent
// use. Its zero value knows Kubernetes' own kinds and fnpipe's.
type Store struct {
	kinds map[groupKind]lazyKind
	// These are nil, or find the other kinds.
	fallback func() (*Store, error)
	fetch    func(groupKind) (*kind, error)
}

type (
	groupKind struct{ group, kind string }
	lazyKind  = func() (*kind, error)
)

type kind struct {
	// source names what defines it, as in "the XRD apps.example.org".
	source     string
	scope      scope.Scope
	validators map[string]func() (*validator, error) // by apiVersion
	// spec is that of a definition which was read from a file.
	spec *structpb.Struct
}

func (s *Store) set(key groupKind, k lazyKind) {
	if s.kinds == nil {
		s.kinds = map[groupKind]lazyKind{}
	}
	s.kinds[key] = k
}

// AddDefinition adds the kind of composite resource that an XRD defines.
func (s *Store) AddDefinition(d *crossplane.Definition) error {
	k, err := definedBy(d)
	if err == nil {
		s.set(groupKind{d.Spec.Group, d.Spec.Names.Kind}, func() (*kind, error) { return k, nil })
	}
	return err
}

func definedBy(d *crossplane.Definition) (*kind, error) {
	if d.Spec.Group == "" || d.Spec.Names.Kind == "" || len(d.Spec.Versions) == 0 {
		return nil, errors.New("it needs spec.group, spec.names.kind and spec.versions")
	}
	k := &kind{source: "the XRD " + d.Metadata.Name, scope: scope.Parse(d.Scope()), validators: map[string]func() (*validator, error){}}
	if d.Legacy() {
		k.scope = scope.Cluster
	} else if k.scope == scope.Unknown {
		return nil, fmt.Errorf("spec.scope must be Namespaced, Cluster or LegacyCluster, not %q", d.Scope())
	}
	for _, version := range d.Spec.Versions {
		k.validators[d.Spec.Group+"/"+version.Name] = sync.OnceValues(func() (*validator, error) {
			whole, err := ofVersion(d, version)
			if err != nil {
				return nil, err
			}
			return compile(whole)
		})
	}
	return k, nil
}

func ofVersion(d *crossplane.Definition, version crossplane.DefinitionVersion) (*node, error) {
	var declared extv1.CustomResourceValidation
	text, err := json.Marshal(version.Schema)
	if err := cmp.Or(err, json.Unmarshal(text, &declared)); err != nil {
		return nil, err
	}
	return OfComposite(d, &declared), nil
}

// FallBackOn names a store that is loaded when a kind is used that has not been added.
func (s *Store) FallBackOn(load func() (*Store, error)) { s.fallback = load }

// FetchWith names a source that is asked once for the CRD of each kind
// that is used and is not known otherwise. It returns nil if it has none.
func (s *Store) FetchWith(source func(group, kind string) (*structpb.Struct, error)) {
	var fetched sync.Map
	s.fetch = func(key groupKind) (*kind, error) {
		lazy, _ := fetched.LoadOrStore(key, sync.OnceValues(func() (*kind, error) {
			definition, err := source(key.group, key.kind)
			if definition == nil {
				return nil, err
			}
			return fromCRD(definition)
		}))
		return lazy.(lazyKind)()
	}
}

// kindOf returns nil for a kind that no CRD or XRD defines.
func (s *Store) kindOf(id object.Identity) (*kind, error) {
	key := groupKind{id.Group(), id.Kind}
	switch {
	case s.kinds[key] != nil:
		return s.kinds[key]()
	case key.group == crossplane.OwnGroup && ownKinds().kinds[key] != nil:
		return ownKinds().kinds[key]()
	case nativeGroups[key.group] != nil:
		return nil, nil
	}
	if s.fallback != nil {
		if other, err := s.fallback(); err != nil {
			return nil, err
		} else if other.kinds[key] != nil {
			return other.kinds[key]()
		}
	}
	if s.fetch == nil {
		return nil, nil
	}
	return s.fetch(key)
}

// Scope says whether an object's kind lives in a namespace.
func (s *Store) Scope(id object.Identity) scope.Scope {
	// A definition that cannot be read is reported by Check.
	if k, _ := s.kindOf(id); k != nil {
		return k.scope
	}
	return scope.Of(id.Group(), id.Kind)
}

// validatorOf returns nil for a kind that no CRD or XRD defines, and an [*InvalidError] for a version that it lacks.
func (s *Store) validatorOf(id object.Identity) (v *validator, source string, err error) {
	k, err := s.kindOf(id)
	if k == nil {
		return nil, "", err
	}
	compiled, ok := k.validators[id.APIVersion]
	if !ok {
		fault := fmt.Sprintf("apiVersion: %s has no version %s, only %s", k.source, id.APIVersion, strings.Join(slices.Sorted(maps.Keys(k.validators)), ", "))
		return nil, k.source, &InvalidError{Source: k.source, Violations: []string{fault}}
	}
	if v, err = compiled(); err != nil {
		return nil, k.source, fmt.Errorf("the schema of %s in %s: %w", id.APIVersion, k.source, err)
	}
	return v, k.source, nil
}

// Structure returns the schema that a CRD or an XRD gives an object, or nil. It must not be changed.
func (s *Store) Structure(id object.Identity) *structural.Structural {
	if v, _, _ := s.validatorOf(id); v != nil {
		return v.structure
	}
	return nil
}

// Admit does to a custom resource what the API server would: it prunes, defaults and validates.
// With an [*InvalidError] it still returns the object and the paths that it pruned, unless
// the version is unknown. An object of a kind that no CRD or XRD defines passes as it is.
func (s *Store) Admit(ctx context.Context, o *structpb.Struct) (admitted *structpb.Struct, pruned []string, err error) {
	v, source, err := s.validatorOf(object.Identify(o))
	if err != nil {
		return nil, nil, err
	} else if v == nil {
		return o, nil, nil
	}
	fields := object.ToMap(o, object.Integers)
	pruned, violations := v.admit(ctx, fields)
	value, err := object.FromGo(fields)
	if err == nil && len(violations) > 0 {
		err = &InvalidError{Source: source, Violations: violations}
	}
	return value.GetStructValue(), pruned, err
}
