package composite

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/client-go/openapi"

	"github.com/fnpipe/fnpipe/internal/schema"
)

// schemas reads each group version's OpenAPI document once.
type schemas struct {
	client openapi.ClientWithContext
	// documents holds a schema.OpenAPI for each apiVersion.
	documents sync.Map
}

// FindSchema returns nil for a kind that the cluster does not serve.
func (s *schemas) FindSchema(ctx context.Context, selector *fnv1.SchemaSelector) (*structpb.Struct, error) {
	version := selector.GetApiVersion()
	if known, ok := s.documents.Load(version); ok {
		return known.(schema.OpenAPI).FindSchema(ctx, selector)
	}
	paths, err := s.client.PathsWithContext(ctx)
	location := cmp.Or(paths["apis/"+version], paths["api/"+version])
	if location == nil {
		return nil, err
	}
	document := schema.OpenAPI{}
	text, err := location.SchemaWithContext(ctx, "application/json")
	if err := cmp.Or(err, document.Add(text)); err != nil {
		return nil, fmt.Errorf("the OpenAPI document of %s: %w", version, err)
	}
	s.documents.Store(version, document)
	return document.FindSchema(ctx, selector)
}
