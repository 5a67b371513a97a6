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

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// Store holds the schemas of kinds. Once it is filled it is safe for concurrent
// use. Its zero value knows only the scopes of Kubernetes' own kinds.
type Store struct{ kinds map[groupKind]*kind }

type groupKind struct{ group, kind string }

type kind struct {
	// source names what defines it, as in "the XRD apps.example.org".
	source     string
	scope      scope.Scope
	validators map[string]func() (*validator, error) // by apiVersion
}

// AddDefinition adds the kind of composite resource that an XRD defines.
func (s *Store) AddDefinition(d *crossplane.Definition) error {
	if d.Spec.Group == "" || d.Spec.Names.Kind == "" || len(d.Spec.Versions) == 0 {
		return errors.New("it needs spec.group, spec.names.kind and spec.versions")
	}
	k := &kind{source: "the XRD " + d.Metadata.Name, scope: scope.Parse(d.Scope()), validators: map[string]func() (*validator, error){}}
	if d.Legacy() {
		k.scope = scope.Cluster
	} else if k.scope == scope.Unknown {
		return fmt.Errorf("spec.scope must be Namespaced, Cluster or LegacyCluster, not %q", d.Scope())
	}
	for _, version := range d.Spec.Versions {
		k.validators[d.Spec.Group+"/"+version.Name] = sync.OnceValues(func() (*validator, error) {
			var declared extv1.CustomResourceValidation
			text, err := json.Marshal(version.Schema)
			if err := cmp.Or(err, json.Unmarshal(text, &declared)); err != nil {
				return nil, err
			}
			return compile(OfComposite(d, &declared))
		})
	}
	if s.kinds == nil {
		s.kinds = map[groupKind]*kind{}
	}
	s.kinds[groupKind{d.Spec.Group, d.Spec.Names.Kind}] = k
	return nil
}

// Scope says whether an object's kind lives in a namespace.
func (s *Store) Scope(id object.Identity) scope.Scope {
	if k := s.kinds[groupKind{id.Group(), id.Kind}]; k != nil {
		return k.scope
	}
	return scope.Of(id.Group(), id.Kind)
}

// Admit does to an object what the API server would: it prunes, defaults and
// validates. It lists the paths that it pruned, even with an [*InvalidError].
// An object of a kind that has no schema passes as it is.
func (s *Store) Admit(ctx context.Context, o *structpb.Struct) (admitted *structpb.Struct, pruned []string, err error) {
	id := object.Identify(o)
	k := s.kinds[groupKind{id.Group(), id.Kind}]
	if k == nil {
		return o, nil, nil
	}
	compiled, ok := k.validators[id.APIVersion]
	if !ok {
		return nil, nil, fmt.Errorf("%s has no version %s, only %s", k.source, id.APIVersion, strings.Join(slices.Sorted(maps.Keys(k.validators)), ", "))
	}
	v, err := compiled()
	if err != nil {
		return nil, nil, fmt.Errorf("the schema of %s in %s: %w", id.APIVersion, k.source, err)
	}
	fields := object.ToMap(o, object.Integers)
	pruned, violations := v.admit(ctx, fields)
	if len(violations) > 0 {
		return nil, pruned, &InvalidError{Source: k.source, Violations: violations}
	}
	value, err := object.FromGo(fields)
	return value.GetStructValue(), pruned, err
}
