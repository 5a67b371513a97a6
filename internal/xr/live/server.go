// Package live shows what passes would do to a real cluster, and never writes to it.
// A [Server] reads it and makes dry runs, and a [Cluster] keeps one XR's writes in memory.
package live

import (
	"context"
	"fmt"
	"slices"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/once"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
)

// Server is a [Source] that asks an API server for nothing twice. It is safe for concurrent use.
type Server struct {
	// Wide makes it list a kind once, in place of asking for each object.
	Wide bool

	client *kube.Client
	// ctx is that of discovery, since [xr.Cluster] asks for a scope without one.
	ctx       context.Context
	discovery *kube.Discovery
	lists     once.Map[object.Identity, *memory.Cluster]
	objects   once.Map[object.Identity, *structpb.Struct]
	documents once.Map[string, schema.OpenAPI]
	// denied has the kinds and namespaces in which the user may not patch.
	denied sync.Map
}

// Connect reads which groups a cluster serves.
func Connect(ctx context.Context, client *kube.Client) (*Server, error) {
	discovery, err := client.Discover(ctx)
	return &Server{client: client, ctx: ctx, discovery: discovery}, err
}

// find returns a kind in the version that is asked for, or else in another, or nil.
func (s *Server) find(id object.Identity) (*kube.Served, error) {
	versions := s.discovery.Versions(id.Group())
	if slices.Contains(versions, id.APIVersion) {
		versions = slices.Insert(versions, 0, id.APIVersion)
	}
	return s.discovery.Find(s.ctx, versions, id.Kind)
}

// Scope fails for a kind or a version that is not served.
func (s *Server) Scope(id object.Identity) (scope.Scope, error) {
	switch kind, err := s.find(id); {
	case err != nil:
		return scope.Unknown, err
	case kind == nil || kind.APIVersion != id.APIVersion:
		return scope.Unknown, fmt.Errorf("the cluster does not serve the kind %s of %s", id.Kind, id.APIVersion)
	case kind.Namespaced:
		return scope.Namespaced, nil
	}
	return scope.Cluster, nil
}

// Get implements [Source].
func (s *Server) Get(ctx context.Context, id object.Identity) (*structpb.Struct, error) {
	kind, err := s.find(id)
	if kind == nil || id.Name == "" || kind.Namespaced != (id.Namespace != "") {
		return nil, err
	}
	id.APIVersion = kind.APIVersion
	if s.listsAll(kind) {
		if listed, err := s.listing(ctx, kind, id.Namespace); err == nil {
			return listed.Get(ctx, id)
		} else if !kube.IsForbidden(err) {
			return nil, err
		}
	}
	return s.objects.Get(id, func() (*structpb.Struct, error) {
		return s.client.Object(ctx, kind.Kind, id.Namespace, id.Name)
	})
}

// List implements [Source]. It takes another version if need be, and finds nothing of a kind that is not served.
func (s *Server) List(ctx context.Context, query xr.Query) ([]*structpb.Struct, error) {
	kind, err := s.find(query.Identity)
	if kind == nil {
		return nil, err
	}
	if query.APIVersion = kind.APIVersion; !kind.Namespaced {
		query.Namespace = ""
	}
	if query.Name != "" {
		o, err := s.Get(ctx, query.Identity)
		if o == nil {
			return nil, err
		}
		return []*structpb.Struct{o}, nil
	}
	listed, err := s.listing(ctx, kind, query.Namespace)
	if err != nil {
		return nil, err
	}
	return listed.List(ctx, query)
}

func (s *Server) listsAll(kind *kube.Served) bool {
	return s.Wide || s.lists.Has(object.Identity{APIVersion: kind.APIVersion, Kind: kind.Name})
}

// listing has at least a namespace's objects of a kind. The user's rights may end at that namespace.
func (s *Server) listing(ctx context.Context, kind *kube.Served, namespace string) (*memory.Cluster, error) {
	if namespace != "" && s.listsAll(kind) {
		if all, err := s.listing(ctx, kind, ""); !kube.IsForbidden(err) {
			return all, err
		}
	}
	return s.lists.Get(object.Identity{APIVersion: kind.APIVersion, Kind: kind.Name, Namespace: namespace}, func() (*memory.Cluster, error) {
		items, err := kube.List[map[string]any](ctx, s.client, kind.Kind, namespace, kube.Selector{})
		listed := &memory.Cluster{}
		for _, item := range items {
			o, err := structpb.NewStruct(item)
			if err != nil {
				return nil, err
			}
			listed.Put(o)
		}
		return listed, err
	})
}

// CRD returns the definition of a kind, or nil if it has none or the user may not read it.
func (s *Server) CRD(group, kind string) (*structpb.Struct, error) {
	definition, err := s.discovery.CRD(s.ctx, group, kind)
	if kube.IsForbidden(err) {
		return nil, nil
	}
	return definition, err
}

// FindSchema answers a function that requires a schema. It returns nil for a kind that is not served.
func (s *Server) FindSchema(ctx context.Context, selector *fnv1.SchemaSelector) (*structpb.Struct, error) {
	kind, err := s.find(object.Identity{APIVersion: selector.GetApiVersion(), Kind: selector.GetKind()})
	if kind == nil {
		return nil, err
	}
	document, err := s.documents.Get(kind.APIVersion, func() (schema.OpenAPI, error) {
		text, err := s.client.OpenAPI(ctx, kind.APIVersion)
		if err != nil {
			return nil, err
		}
		document := schema.OpenAPI{}
		return document, document.Add(text)
	})
	if err != nil {
		return nil, fmt.Errorf("the OpenAPI document of %s: %w", kind.APIVersion, err)
	}
	return document.FindSchema(ctx, selector)
}
