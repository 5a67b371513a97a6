// Package v1alpha1 holds the types of fnpipe's own file formats.
package v1alpha1

// The API group and version of every kind in this package.
const (
	Group      = "fnpipe.dev"
	APIVersion = Group + "/v1alpha1"
)
