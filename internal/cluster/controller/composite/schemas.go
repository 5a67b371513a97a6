package composite

import (
	"context"
	"fmt"
	"path"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/fnpipe/fnpipe/internal/schema"
)

// schemas reads each group version's OpenAPI document once.
type schemas struct {
	client rest.Interface
	// documents holds a schema.OpenAPI for each group version.
	documents sync.Map
}

// FindSchema returns nil for a kind that the cluster does not serve.
func (s *schemas) FindSchema(ctx context.Context, selector *fnv1.SchemaSelector) (*structpb.Struct, error) {
	version, err := kubeschema.ParseGroupVersion(selector.GetApiVersion())
	if err != nil || version.Version == "" || len(rest.IsValidPathSegmentName(version.Group))+len(rest.IsValidPathSegmentName(version.Version)) > 0 {
		return nil, fmt.Errorf("%q is not an apiVersion", selector.GetApiVersion())
	}
	if known, ok := s.documents.Load(version); ok {
		return known.(schema.OpenAPI).FindSchema(ctx, selector)
	}
	location := path.Join("apis", version.Group, version.Version)
	if version.Group == "" {
		location = path.Join("api", version.Version)
	}
	text, err := s.client.Get().AbsPath("openapi/v3", location).SetHeader("Accept", "application/json").Do(ctx).Raw()
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	finder := schema.OpenAPI{}
	if err := finder.Add(text); err != nil {
		return nil, fmt.Errorf("the OpenAPI document of %s: %w", version, err)
	}
	s.documents.Store(version, finder)
	return finder.FindSchema(ctx, selector)
}
