package function

import (
	"context"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
)

// Composition is a function that speaks Crossplane's RunFunction protocol.
//
// One value serves many composite resources at once, so it must be safe for
// concurrent use. It must not change the request, though its response may share
// parts of it. A function's own failure is a fatal result; an error means that
// the call did not complete.
type Composition interface {
	RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error)
}

// CompositionFunc adapts a Go function to [Composition].
type CompositionFunc func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error)

// RunFunction calls f.
func (f CompositionFunc) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return f(ctx, req)
}
