package collection

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/target"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

// descendants walks up from each candidate, since owner references name the kinds
// between and nothing names them on the way down.
func (s search) descendants(ctx context.Context, query watch.Query) (found findings, err error) {
	source, err := s.target.Source(schema.FromAPIVersionAndKind(s.OwnedBy.APIVersion, s.OwnedBy.Kind), s.Namespace)
	if err := cmp.Or(err, s.target.CheckSearch(source.Kind)); err != nil {
		return found, err
	}
	root, err := s.pass.Get(ctx, source, s.OwnedBy.Name)
	if err != nil {
		return found, target.Explain(err)
	}
	if root == nil {
		return findings{missingOwner: s.OwnedBy.Kind + " " + s.OwnedBy.Name}, nil
	}
	candidates, err := s.list(ctx, cmp.Or(source.Namespace, s.Namespace), query)
	if err != nil {
		return found, err
	}
	family := lineage{search: s, root: root, owners: map[types.UID]*unstructured.Unstructured{}, unserved: map[schema.GroupVersionKind]bool{}}
	for _, candidate := range candidates {
		related, err := family.descends(ctx, candidate, map[types.UID]bool{})
		if err != nil {
			return findings{}, err
		}
		if related {
			found.matches = append(found.matches, candidate)
		}
	}
	return found, nil
}

type lineage struct {
	search
	root *unstructured.Unstructured
	// owners has those read so far, with nil for one that leads nowhere.
	owners map[types.UID]*unstructured.Unstructured
	// unserved saves a discovery request for each further owner of an unknown kind.
	unserved map[schema.GroupVersionKind]bool
}

func (l lineage) descends(ctx context.Context, object *unstructured.Unstructured, seen map[types.UID]bool) (bool, error) {
	references := object.GetOwnerReferences()
	for _, reference := range references {
		if reference.UID == l.root.GetUID() {
			return true, nil
		}
	}
	for _, reference := range references {
		if seen[reference.UID] {
			continue
		}
		seen[reference.UID] = true
		owner, known := l.owners[reference.UID]
		if !known {
			var err error
			if owner, err = l.read(ctx, reference, object.GetNamespace()); err != nil {
				return false, fmt.Errorf("the owner of %s %s: %w", object.GetKind(), object.GetName(), err)
			}
			l.owners[reference.UID] = owner
		}
		if owner == nil {
			continue
		}
		if related, err := l.descends(ctx, owner, seen); related || err != nil {
			return related, err
		}
	}
	return false, nil
}

// read returns nil for an owner that is gone or out of reach, or cannot descend from the root.
func (l lineage) read(ctx context.Context, reference metav1.OwnerReference, namespace string) (*unstructured.Unstructured, error) {
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind)
	if l.unserved[kind] {
		return nil, nil
	}
	source, err := l.target.Source(kind, namespace)
	err = cmp.Or(err, l.target.CheckSearch(kind))
	switch {
	case meta.IsNoMatchError(err) || outcome.Reason(err) == outcome.AccessDenied:
		l.unserved[kind] = true
		return nil, nil
	case err != nil:
		return nil, err
	case source.Namespace == "" && l.root.GetNamespace() != "":
		return nil, nil
	}
	owner, err := l.pass.Get(ctx, source, reference.Name)
	if owner == nil || owner.GetUID() != reference.UID {
		return nil, target.Explain(client.IgnoreNotFound(err))
	}
	return owner, nil
}
