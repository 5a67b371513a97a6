package kube

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CRDs are the definitions of custom kinds.
var CRDs = Kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"}

// Definition returns the CRD of a kind in one of [Client.Groups], or nil. It lists
// no CRDs, since a cluster with providers has hundreds of megabytes of them.
func (c *Client) Definition(ctx context.Context, group metav1.APIGroup, kind string) (definition map[string]any, _ error) {
	for _, version := range group.Versions {
		resources, err := c.Resources(ctx, version.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, r := range resources {
			if r.Kind != kind || strings.Contains(r.Name, "/") {
				continue
			}
			// An aggregated API has no CRD.
			if err := c.Get(ctx, CRDs, "", r.Name+"."+group.Name, &definition); !IsNotFound(err) {
				return definition, err
			}
		}
	}
	return nil, nil
}
