package definition

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/installation"
	"github.com/fnpipe/fnpipe/internal/schema"
)

// category is that of every composite resource, here and in Crossplane.
const category = "composite"

// crdFor returns the CRD that a definition stands for.
func crdFor(d *cluster.CompositeResourceDefinition) (*extv1.CustomResourceDefinition, error) {
	crd := &extv1.CustomResourceDefinition{
		TypeMeta: metav1.TypeMeta{APIVersion: extv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		// It has no owner reference, by which the garbage collector could delete it, and so every XR.
		ObjectMeta: metav1.ObjectMeta{Name: d.Name},
	}
	// What a definition passes on has the same names in a CRD.
	spec, err := json.Marshal(d.Spec)
	if err := cmp.Or(err, json.Unmarshal(spec, &crd.Spec)); err != nil {
		return nil, err
	}
	if d.Spec.Metadata != nil {
		crd.Labels, crd.Annotations = d.Spec.Metadata.Labels, d.Spec.Metadata.Annotations
	}
	crd.Annotations = labels.Merge(crd.Annotations, labels.Set{installation.DefinitionAnnotation: string(d.UID)})
	if d.Spec.Scope != crossplane.ScopeNamespaced {
		crd.Spec.Scope = extv1.ClusterScoped
	}
	if !slices.Contains(crd.Spec.Names.Categories, category) {
		crd.Spec.Names.Categories = append(crd.Spec.Names.Categories, category)
	}
	scoped := &crossplane.Definition{APIVersion: crossplane.OwnAPIVersion, Spec: crossplane.DefinitionSpec{Scope: d.Spec.Scope}}
	for i := range crd.Spec.Versions {
		v := &crd.Spec.Versions[i]
		v.Storage = d.Spec.Versions[i].Referenceable
		v.Schema = &extv1.CustomResourceValidation{OpenAPIV3Schema: schema.OfComposite(scoped, v.Schema)}
		v.AdditionalPrinterColumns = append(v.AdditionalPrinterColumns, columns(scoped)...)
		v.Subresources = cmp.Or(v.Subresources, &extv1.CustomResourceSubresources{})
		v.Subresources.Status = &extv1.CustomResourceSubresourceStatus{}
	}
	return crd, nil
}

func columns(d *crossplane.Definition) []extv1.CustomResourceColumnDefinition {
	return []extv1.CustomResourceColumnDefinition{
		{Name: "Synced", Type: "string", JSONPath: ".status.conditions[?(@.type=='Synced')].status"},
		{Name: "Ready", Type: "string", JSONPath: ".status.conditions[?(@.type=='Ready')].status"},
		{Name: "Composition", Type: "string", JSONPath: "." + strings.Join(d.Setting("compositionRef", "name"), ".")},
		{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
	}
}
