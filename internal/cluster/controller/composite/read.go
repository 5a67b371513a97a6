package composite

import (
	"context"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// answer is an object in both its forms, or nil in both.
type answer struct {
	live      *unstructured.Unstructured
	converted *structpb.Struct
}

// Get reads an object once in a pass, and watches it.
func (p *pass) Get(ctx context.Context, id object.Identity) (_ *structpb.Struct, err error) {
	found, known := p.got[id]
	if known {
		return found.converted, nil
	}
	if found.live, err = p.follow(ctx, id); err != nil {
		return nil, err
	}
	if found.converted, err = toStruct(found.live); err == nil {
		p.got[id] = found
	}
	return found.converted, err
}

// List reads and watches what a query selects.
func (p *pass) List(ctx context.Context, query xr.Query) ([]*structpb.Struct, error) {
	selection := watch.Query{Name: query.Name, Labels: labels.SelectorFromValidatedSet(query.Labels)}
	if query.Controller != "" {
		selection.Match = func(o *unstructured.Unstructured) bool {
			owner := metav1.GetControllerOfNoCopy(o)
			return owner != nil && string(owner.UID) == query.Controller
		}
	}
	listed, err := p.reads.List(ctx, p.holding(query.Identity), selection)
	if err != nil {
		return nil, explain(err)
	}
	found := make([]*structpb.Struct, len(listed))
	for i, o := range listed {
		if found[i], err = toStruct(o); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Scope fails for a kind that is not served.
func (p *pass) Scope(id object.Identity) (scope.Scope, error) {
	kind := kindOf(id)
	if p.scopes[kind] == scope.Unknown {
		namespaced, err := p.Cluster.Namespaced(kind)
		if err != nil {
			return scope.Unknown, err
		}
		if p.scopes[kind] = scope.Cluster; namespaced {
			p.scopes[kind] = scope.Namespaced
		}
	}
	return p.scopes[kind], nil
}

// follow returns nil for what does not or cannot exist. If the version is
// no longer served, it takes another.
func (p *pass) follow(ctx context.Context, id object.Identity) (*unstructured.Unstructured, error) {
	within, err := p.Scope(id)
	if err == nil {
		if id.Name == "" || (within == scope.Namespaced) != (id.Namespace != "") {
			return nil, nil
		}
		var live *unstructured.Unstructured
		if live, err = p.read(ctx, id); err == nil {
			return live, nil
		}
	}
	if !isUnserved(err) {
		return nil, err
	}
	mappings, err := p.Cluster.Mapper.RESTMappings(kindOf(id).GroupKind())
	for _, mapping := range mappings {
		id.APIVersion = mapping.GroupVersionKind.GroupVersion().String()
		if live, err := p.read(ctx, id); !isUnserved(err) {
			return live, err
		}
	}
	if isUnserved(err) {
		return nil, nil
	}
	return nil, err
}

func isUnserved(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

func kindOf(id object.Identity) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(id.APIVersion, id.Kind)
}

// holding returns the source that would have an object.
func (p *pass) holding(id object.Identity) watch.Source { return p.sourceOf(kindOf(id), id.Namespace) }

// read returns an object, or nil, and watches it. It asks the API server where the
// cache may be behind our own writes: a function that sees no resource makes a new
// one, with a new password, say.
func (p *pass) read(ctx context.Context, id object.Identity) (*unstructured.Unstructured, error) {
	cached, err := p.reads.Get(ctx, p.holding(id), id.Name)
	if err != nil {
		return nil, explain(err)
	}
	last, applied := p.applied[id.Unversioned()]
	if cached == nil && !p.recorded[id.Unversioned()] && !applied || cached != nil && !lags(cached, last.version) {
		return cached, nil
	}
	live, err := p.holding(id).Fetch(ctx, id.Name)
	return live, explain(err)
}
