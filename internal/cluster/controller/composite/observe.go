package composite

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// existing is a resource that one of the XR's references leads to.
type existing struct {
	// name is its name in the pipeline. The connection Secret has none.
	name string
	live *unstructured.Unstructured
	// controlled is unset if nothing controls it.
	controlled bool
}

// observe follows the XR's references. Whoever can edit the XR can edit them, so a
// reference alone gives no right to a resource: only its owner reference does.
func (p *pass) observe(ctx context.Context) error {
	for _, item := range p.recordedRefs(p.xr) {
		ref := parseRef(item)
		if p.namespaced() {
			ref.Namespace = p.xr.GetNamespace()
		}
		live, err := p.follow(ctx, ref.Identity)
		if err != nil {
			return fmt.Errorf("cannot observe %s: %w", ref.Identity, err)
		} else if live == nil {
			continue
		}
		name := live.GetAnnotations()[crossplane.ResourceNameAnnotation]
		if owner := metav1.GetControllerOfNoCopy(live); owner != nil && owner.UID == p.uid {
			p.existing = append(p.existing, existing{name: cmp.Or(ref.resourceName, name), live: live, controlled: true})
		} else if owner == nil && name != "" {
			p.existing = append(p.existing, existing{name: name, live: live})
		}
	}
	return nil
}

// follow returns nil for what does not or cannot exist. If the recorded version is
// no longer served, it takes another.
func (p *pass) follow(ctx context.Context, id object.Identity) (*unstructured.Unstructured, error) {
	gvk := kindOf(id)
	namespaced, err := p.isNamespaced(gvk)
	if err == nil {
		if id.Name == "" || namespaced != (id.Namespace != "") {
			return nil, nil
		}
		var live *unstructured.Unstructured
		if live, err = p.read(ctx, id, true); err == nil {
			return live, nil
		}
	}
	if !isUnserved(err) {
		return nil, err
	}
	mappings, err := p.Cluster.Mapper.RESTMappings(gvk.GroupKind())
	for _, mapping := range mappings {
		id.APIVersion = mapping.GroupVersionKind.GroupVersion().String()
		if live, err := p.read(ctx, id, true); !isUnserved(err) {
			return live, err
		}
	}
	if isUnserved(err) {
		return nil, nil
	}
	return nil, err
}

func isUnserved(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

func kindOf(id object.Identity) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(id.APIVersion, id.Kind)
}

func (p *pass) mapping(gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	if known, ok := p.mappings.Load(gvk); ok {
		return known.(*meta.RESTMapping), nil
	}
	mapping, err := p.Cluster.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err == nil {
		p.mappings.Store(gvk, mapping)
	}
	return mapping, err
}

func (p *pass) isNamespaced(gvk schema.GroupVersionKind) (bool, error) {
	mapping, err := p.mapping(gvk)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace, err
}

func (p *pass) clientFor(id object.Identity) (dynamic.ResourceInterface, error) {
	mapping, err := p.mapping(kindOf(id))
	if err != nil {
		return nil, err
	}
	return p.Cluster.Client.Resource(mapping.Resource).Namespace(id.Namespace), nil
}

// read returns an object, or nil, and watches it. It asks the API server where the
// cache may be behind our own writes: a function that sees no resource makes a new
// one, with a new password, say.
func (p *pass) read(ctx context.Context, id object.Identity, recorded bool) (*unstructured.Unstructured, error) {
	cached, err := p.reads.Get(ctx, p.sourceOf(kindOf(id), id.Namespace), id.Name)
	if err != nil {
		return nil, explain(err)
	}
	last, applied := p.applied[id.Unversioned()]
	if cached == nil && !recorded && !applied || cached != nil && !lags(cached, last.version) {
		return cached, nil
	}
	client, err := p.clientFor(id)
	if err != nil {
		return nil, err
	}
	live, err := client.Get(ctx, id.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, explain(err)
	}
	live.SetManagedFields(nil)
	return live, nil
}

// Observe gives the functions what exists. Of two resources with one name, the
// first is the desired one and the other is on its way out.
func (p *pass) Observe(context.Context, *structpb.Struct) (observed []*structpb.Struct, err error) {
	taken := map[string]bool{"": true}
	for _, e := range p.existing {
		if taken[e.name] {
			continue
		}
		taken[e.name] = true
		o, err := toStruct(e.live)
		if err != nil {
			return nil, err
		}
		// The annotation can drift like any other field.
		observed = append(observed, object.SetText(o, e.name, "metadata", "annotations", crossplane.ResourceNameAnnotation))
	}
	return observed, nil
}
