package composite

import (
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func identify(o *unstructured.Unstructured) object.Identity {
	return object.Identity{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// toStruct returns nil for nil.
func toStruct(o *unstructured.Unstructured) (*structpb.Struct, error) {
	if o == nil {
		return nil, nil
	}
	value, err := object.FromGo(o.Object)
	return value.GetStructValue(), err
}

// decode reads a manifest as "fnpipe compose" does.
func decode(manifest, into any) error {
	tree, err := yamltree.FromValue(manifest)
	if err != nil {
		return err
	}
	return tree.Decode(into)
}

// lags reports whether a cached object is older than a version that we wrote.
func lags(cached *unstructured.Unstructured, written string) bool {
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), written)
	return err == nil && order < 0
}

// explain says what to do about a refusal by RBAC.
func explain(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w (to grant the controller a kind, see docs/controller.md)", err)
	}
	return err
}
