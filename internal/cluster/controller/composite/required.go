package composite

import (
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// FindResources answers, and watches, a selector that package compose has confined.
func (p *pass) FindResources(ctx context.Context, selector *fnv1.ResourceSelector) ([]*structpb.Struct, error) {
	source := p.sourceOf(schema.FromAPIVersionAndKind(selector.GetApiVersion(), selector.GetKind()), selector.GetNamespace())
	if compose.SelectsEnvironment(selector) {
		source = p.ownSource(crossplane.EnvironmentKind)
	}
	namespaced, err := p.isNamespaced(source.Kind)
	if err != nil {
		return nil, err
	}
	_, byName := selector.GetMatch().(*fnv1.ResourceSelector_MatchName)
	switch {
	case byName && (selector.GetMatchName() == "" || namespaced && source.Namespace == ""):
		return nil, nil
	case !namespaced && source.Namespace != "" && p.namespaced():
		return nil, fmt.Errorf("a namespaced composite resource may not read the cluster-scoped kind %s, "+
			"unless a step declares it, with no namespace, under requirements.requiredResources", source.Kind.Kind)
	case !namespaced:
		source.Namespace = ""
	}
	query := watch.Query{Name: selector.GetMatchName(), Labels: labels.SelectorFromValidatedSet(selector.GetMatchLabels().GetLabels())}
	listed, err := p.reads.List(ctx, source, query)
	if err != nil {
		return nil, explain(err)
	}
	found := make([]*structpb.Struct, len(listed))
	for i, o := range listed {
		if found[i], err = toStruct(o); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// ReadSecret reads, and watches, credentials or connection details.
func (p *pass) ReadSecret(ctx context.Context, namespace, name string) (map[string][]byte, bool, error) {
	if namespace == "" || name == "" {
		return nil, false, nil
	}
	secret, err := p.read(ctx, object.Identity{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name}, false)
	if secret == nil {
		return nil, false, err
	}
	encoded, _, _ := unstructured.NestedStringMap(secret.Object, "data")
	data := make(map[string][]byte, len(encoded))
	for key, text := range encoded {
		if data[key], err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil, false, err
		}
	}
	return data, true, nil
}

// schemas reads each group version's OpenAPI document once.
type schemas struct {
	client rest.Interface
	// documents holds a compose.SchemaFinder for each schema.GroupVersion.
	documents sync.Map
}

// FindSchema returns nil for a kind that the cluster does not serve.
func (s *schemas) FindSchema(ctx context.Context, selector *fnv1.SchemaSelector) (*structpb.Struct, error) {
	version, err := schema.ParseGroupVersion(selector.GetApiVersion())
	if err != nil || version.Version == "" || len(rest.IsValidPathSegmentName(version.Group))+len(rest.IsValidPathSegmentName(version.Version)) > 0 {
		return nil, fmt.Errorf("%q is not an apiVersion", selector.GetApiVersion())
	}
	if known, ok := s.documents.Load(version); ok {
		return known.(compose.SchemaFinder).FindSchema(ctx, selector)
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
	document := &structpb.Struct{}
	if err := document.UnmarshalJSON(text); err != nil {
		return nil, fmt.Errorf("the OpenAPI document of %s: %w", version, err)
	}
	finder := xrender.SchemasIn(document)
	s.documents.Store(version, finder)
	return finder.FindSchema(ctx, selector)
}
