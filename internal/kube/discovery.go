package kube

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/version"

	"github.com/fnpipe/fnpipe/internal/base/once"
)

// discover asks through client-go's REST client. Its discovery package would link
// every typed API, which adds 22 MB to the program and a third to its start-up.
func (c *Client) discover(ctx context.Context, path string, into any) error {
	result := c.rest.Get().AbsPath(path).Do(ctx)
	if err := result.Error(); err != nil {
		return c.explain(err)
	}
	text, _ := result.Raw()
	return json.Unmarshal(text, into)
}

// Version returns the API server's own, such as "v1.34.1".
func (c *Client) Version(ctx context.Context) (string, error) {
	var info version.Info
	err := c.discover(ctx, "/version", &info)
	return info.GitVersion, err
}

// Architecture returns the one that the API server runs on, such as "amd64".
func (c *Client) Architecture(ctx context.Context) (string, error) {
	var info version.Info
	err := c.discover(ctx, "/version", &info)
	return path.Base(info.Platform), err
}

// kinds lists those of an apiVersion. It needs no right to their objects.
func (c *Client) kinds(ctx context.Context, apiVersion string) (kinds []Served, _ error) {
	group, release, named := strings.Cut(apiVersion, "/")
	if len(validation.IsDNS1123Subdomain(group)) > 0 || named && len(validation.IsDNS1123Label(release)) > 0 {
		return nil, nil // an object's reference may hold any text
	}
	root := "/api"
	if named {
		root = "/apis"
	}
	var list metav1.APIResourceList
	if err := c.discover(ctx, path.Join(root, apiVersion), &list); err != nil && !IsNotFound(err) {
		return nil, err
	}
	for _, r := range list.APIResources {
		if isSubresource := strings.Contains(r.Name, "/"); !isSubresource {
			names := append(r.ShortNames, r.Name, r.SingularName, strings.ToLower(r.Kind))
			kinds = append(kinds, Served{Kind{apiVersion, r.Kind, r.Name}, r.Namespaced, names})
		}
	}
	return kinds, nil
}

// Serves reports whether the cluster has a kind.
func (c *Client) Serves(ctx context.Context, kind Kind) (bool, error) {
	kinds, err := c.kinds(ctx, kind.APIVersion)
	return slices.ContainsFunc(kinds, func(k Served) bool { return k.Plural == kind.Plural }), err
}

// Served is a kind as a cluster serves it.
type Served struct {
	Kind
	Namespaced bool
	// Names are all that a user may call it, in lower case.
	Names []string
}

// Discovery knows what a cluster serves, and asks for nothing twice. It is safe for concurrent use.
type Discovery struct {
	// Groups has the core one first.
	Groups []metav1.APIGroup
	client *Client
	kinds  once.Map[string, []Served]
}

// Discover reads which groups the cluster serves.
func (c *Client) Discover(ctx context.Context) (*Discovery, error) {
	var list metav1.APIGroupList
	err := c.discover(ctx, "/apis", &list)
	core := metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: "v1", Version: "v1"}}}
	return &Discovery{Groups: append([]metav1.APIGroup{core}, list.Groups...), client: c}, err
}

// Versions returns the apiVersions of a group, preferred ones first.
func (d *Discovery) Versions(group string) (apiVersions []string) {
	if i := slices.IndexFunc(d.Groups, func(g metav1.APIGroup) bool { return g.Name == group }); i >= 0 {
		for _, version := range d.Groups[i].Versions {
			apiVersions = append(apiVersions, version.GroupVersion)
		}
	}
	return apiVersions
}

// Search returns the first kind of the apiVersions that matches, or nil.
func (d *Discovery) Search(ctx context.Context, apiVersions []string, matches func(Served) bool) (*Served, error) {
	for _, apiVersion := range apiVersions {
		kinds, err := d.kinds.Get(apiVersion, func() ([]Served, error) { return d.client.kinds(ctx, apiVersion) })
		if err != nil {
			return nil, err
		} else if i := slices.IndexFunc(kinds, matches); i >= 0 {
			return new(kinds[i]), nil
		}
	}
	return nil, nil
}

// Find is [Discovery.Search] for the kind of a name.
func (d *Discovery) Find(ctx context.Context, apiVersions []string, kind string) (*Served, error) {
	return d.Search(ctx, apiVersions, func(k Served) bool { return k.Name == kind })
}

// CRD returns the definition of a kind, or nil. It lists no CRDs, since a
// cluster with providers has hundreds of megabytes of them.
func (d *Discovery) CRD(ctx context.Context, group, kind string) (*structpb.Struct, error) {
	served, err := d.Find(ctx, d.Versions(group), kind)
	if served == nil {
		return nil, err
	}
	return d.client.Object(ctx, CRDs, "", served.Plural+"."+group) // An aggregated API has none.
}
