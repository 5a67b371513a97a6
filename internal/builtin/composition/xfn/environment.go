package xfn

import (
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

// TypedEnvironment gives an environment that has no type of its own the
// apiVersion and kind that Crossplane uses for it.
func TypedEnvironment(environment *structpb.Struct) *structpb.Struct {
	if object.Text(environment, "apiVersion")+object.Text(environment, "kind") != "" && !object.MalformedAPIVersion(environment) {
		return environment
	}
	return object.Overlay(environment, object.Strings("apiVersion", "internal.crossplane.io/v1alpha1", "kind", "Environment"))
}
