// Package installation keeps the removal of fnpipe from removing what it manages. The API
// server deletes every object of a kind along with its CRD, and nobody has asked for that.
package installation

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/config/crd"
)

// The names of the CRDs whose objects get finalizers.
const (
	Definitions            = "compositeresourcedefinitions.fnpipe.dev"
	Objects                = "objects.fnpipe.dev"
	ProviderConfigs        = "providerconfigs.fnpipe.dev"
	ClusterProviderConfigs = "clusterproviderconfigs.fnpipe.dev"
)

const (
	// DefinitionAnnotation is on the CRD of a definition, and has that definition's UID.
	DefinitionAnnotation = "fnpipe.dev/definition"
	// ReleaseAnnotation, if it is "true", lets a CRD or a namespace be deleted while it is in use.
	ReleaseAnnotation = "fnpipe.dev/release"
)

func crdMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: extv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"}}
}

// Withdrawn reports whether a CRD is gone or being deleted. Before anything is deleted on the
// strength of the answer, the reader must be a live one: a cache may hear of the objects first.
func Withdrawn(ctx context.Context, reader client.Reader, name string) (bool, error) {
	found := crdMetadata()
	err := reader.Get(ctx, client.ObjectKey{Name: name}, found)
	return apierrors.IsNotFound(err) || found.DeletionTimestamp != nil, client.IgnoreNotFound(err)
}

// CheckCRDs fails unless each of fnpipe's own CRDs is there to stay.
func CheckCRDs(ctx context.Context, reader client.Reader) error {
	files, err := fs.ReadDir(crd.Files, ".")
	if err != nil {
		return err
	}
	for _, file := range files {
		group, plural, _ := strings.Cut(strings.TrimSuffix(file.Name(), ".yaml"), "_")
		if withdrawn, err := Withdrawn(ctx, reader, plural+"."+group); err != nil {
			return err
		} else if withdrawn {
			return fmt.Errorf("the CRD %s.%s is gone or being deleted; once it is gone, install again", plural, group)
		}
	}
	return nil
}
