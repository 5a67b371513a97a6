package kube

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// TryApply returns the object that a manager's forced server-side apply would leave. It changes nothing.
func (c *Client) TryApply(ctx context.Context, kind Kind, namespace, name, manager string, object any) (map[string]any, error) {
	return c.try(ctx, kind, namespace, name, types.ApplyPatchType, object, metav1.PatchOptions{FieldManager: manager, Force: new(true)})
}

// TryMerge is [Client.TryApply] for a JSON merge patch, which an unknown field fails.
func (c *Client) TryMerge(ctx context.Context, kind Kind, namespace, name string, patch any) (map[string]any, error) {
	return c.try(ctx, kind, namespace, name, types.MergePatchType, patch, metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict})
}

func (c *Client) try(ctx context.Context, kind Kind, namespace, name string, how types.PatchType, body any, options metav1.PatchOptions) (result map[string]any, _ error) {
	options.DryRun = []string{metav1.DryRunAll}
	err := c.patch(ctx, kind, namespace, name, how, body, options, &result)
	return result, err
}

// OpenAPI returns the OpenAPI v3 document of an apiVersion that the cluster serves.
func (c *Client) OpenAPI(ctx context.Context, apiVersion string) (document json.RawMessage, _ error) {
	root := "/openapi/v3/api"
	if strings.Contains(apiVersion, "/") {
		root += "s"
	}
	err := c.discover(ctx, path.Join(root, apiVersion), &document)
	return document, err
}
