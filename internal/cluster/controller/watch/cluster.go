// Package watch lets reconcilers read objects of any kind from shared caches,
// and wakes them when something that they read changes.
//
// A Pool holds one informer for each cluster, kind and namespace that is in
// use. A controller has one Tracker, and each reconcile reads through a Pass:
//
//	pass := tracker.Begin(request)
//	defer pass.End()
//	jobs, err := pass.List(ctx, watch.Source{...}, watch.Query{Labels: selector})
//	...
//	pass.Complete()
//
// Reading is subscribing, so no change can fall between the two.
package watch

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const discoveryTimeout = 10 * time.Second

// Cluster is an API server and the credentials for it. Informers are shared
// among the users of one *Cluster, so keep one for each set of credentials.
type Cluster struct {
	Client dynamic.Interface
	Mapper meta.RESTMapper
}

// NewCluster makes a Cluster without contacting it.
func NewCluster(config *rest.Config) (*Cluster, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	resources, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	// Discovery takes no context, so only the client can bound it.
	bounded := *httpClient
	bounded.Timeout = discoveryTimeout
	mapper, err := apiutil.NewDynamicRESTMapper(config, &bounded)
	if err != nil {
		return nil, err
	}
	return &Cluster{Client: resources, Mapper: mapper}, nil
}

// Namespaced reports whether objects of the kind live in namespaces. For a kind
// that the cluster does not serve, the error satisfies meta.IsNoMatchError.
func (c *Cluster) Namespaced(kind schema.GroupVersionKind) (bool, error) {
	mapping, err := c.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return false, err
	}
	return mapping.Scope.Name() == meta.RESTScopeNameNamespace, nil
}

// Source names the objects of one kind in one namespace of a cluster.
type Source struct {
	Cluster *Cluster
	Kind    schema.GroupVersionKind
	// Namespace is empty for a cluster-scoped kind, and for all namespaces.
	Namespace string
}

// Client returns an uncached client for the source. A namespace on a
// cluster-scoped kind is an error, so naming one always confines the caller.
func (s Source) Client() (dynamic.ResourceInterface, error) {
	mapping, err := s.Cluster.Mapper.RESTMapping(s.Kind.GroupKind(), s.Kind.Version)
	if err != nil {
		return nil, err
	}
	if s.Namespace != "" && mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		return nil, fmt.Errorf("%s is cluster-scoped, so it is not in namespace %s", s.Kind.GroupKind(), s.Namespace)
	}
	return s.Cluster.Client.Resource(mapping.Resource).Namespace(s.Namespace), nil
}

func (s Source) String() string {
	if s.Namespace == "" {
		return s.Kind.GroupKind().String()
	}
	return s.Kind.GroupKind().String() + " in namespace " + s.Namespace
}

// Fetch reads past the cache. It returns nil if there is no such object.
func (s Source) Fetch(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	resources, err := s.Client()
	if err != nil {
		return nil, err
	}
	found, err := resources.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	found.SetManagedFields(nil)
	return found, nil
}
