package kube

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/version"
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

// Groups lists the API groups, the core one first.
func (c *Client) Groups(ctx context.Context) ([]metav1.APIGroup, error) {
	var list metav1.APIGroupList
	err := c.discover(ctx, "/apis", &list)
	core := metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: "v1", Version: "v1"}}}
	return append([]metav1.APIGroup{core}, list.Groups...), err
}

// Resources lists the kinds of an apiVersion, and their subresources. It needs no right to their objects.
func (c *Client) Resources(ctx context.Context, apiVersion string) ([]metav1.APIResource, error) {
	group, release, named := strings.Cut(apiVersion, "/")
	if len(validation.IsDNS1123Subdomain(group)) > 0 || named && len(validation.IsDNS1123Label(release)) > 0 {
		return nil, nil // an object's reference may hold any text
	}
	root := "/api"
	if named {
		root = "/apis"
	}
	var list metav1.APIResourceList
	if err := c.discover(ctx, path.Join(root, apiVersion), &list); !IsNotFound(err) {
		return list.APIResources, err
	}
	return nil, nil
}

// Serves reports whether the cluster has a kind.
func (c *Client) Serves(ctx context.Context, kind Kind) (bool, error) {
	resources, err := c.Resources(ctx, kind.APIVersion)
	return slices.ContainsFunc(resources, func(r metav1.APIResource) bool { return r.Name == kind.Plural }), err
}
