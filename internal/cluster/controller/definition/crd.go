package definition

import (
	"fmt"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/schema"
)

// category is that of every composite resource, here and in Crossplane.
const category = "composite"

// crdFor returns the CRD that a definition stands for.
func crdFor(d *cluster.CompositeResourceDefinition) (*extv1.CustomResourceDefinition, error) {
	d = d.DeepCopy()
	crd := &extv1.CustomResourceDefinition{
		TypeMeta: metav1.TypeMeta{APIVersion: extv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{
			Name:            d.Name,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, cluster.GroupVersion.WithKind(crossplane.DefinitionKind))},
		},
		Spec: extv1.CustomResourceDefinitionSpec{
			Group: d.Spec.Group,
			Names: extv1.CustomResourceDefinitionNames(d.Spec.Names),
			Scope: extv1.ClusterScoped, Conversion: conversionFor(d.Spec.Conversion),
		},
	}
	if d.Spec.Metadata != nil {
		crd.Labels, crd.Annotations = d.Spec.Metadata.Labels, d.Spec.Metadata.Annotations
	}
	if d.Spec.Scope == crossplane.ScopeNamespaced {
		crd.Spec.Scope = extv1.NamespaceScoped
	}
	if !slices.Contains(crd.Spec.Names.Categories, category) {
		crd.Spec.Names.Categories = append(crd.Spec.Names.Categories, category)
	}
	scoped := &crossplane.Definition{APIVersion: crossplane.OwnAPIVersion, Spec: crossplane.DefinitionSpec{Scope: d.Spec.Scope}}
	for _, v := range d.Spec.Versions {
		var declared []byte
		if v.Schema.OpenAPIV3Schema != nil {
			declared = v.Schema.OpenAPIV3Schema.Raw
		}
		root, err := schema.OfComposite(scoped, declared)
		if err != nil {
			return nil, fmt.Errorf("the schema of version %s: %w", v.Name, err)
		}
		version := extv1.CustomResourceDefinitionVersion{
			Name: v.Name, Served: v.Served, Storage: v.Referenceable, Deprecated: v.Deprecated, DeprecationWarning: v.DeprecationWarning,
			Schema:       &extv1.CustomResourceValidation{OpenAPIV3Schema: root},
			Subresources: &extv1.CustomResourceSubresources{Status: &extv1.CustomResourceSubresourceStatus{}},
		}
		for _, column := range append(v.AdditionalPrinterColumns, columns(scoped)...) {
			version.AdditionalPrinterColumns = append(version.AdditionalPrinterColumns, extv1.CustomResourceColumnDefinition(column))
		}
		if v.Subresources != nil {
			version.Subresources.Scale = (*extv1.CustomResourceSubresourceScale)(v.Subresources.Scale)
		}
		crd.Spec.Versions = append(crd.Spec.Versions, version)
	}
	return crd, nil
}

func conversionFor(c *cluster.Conversion) *extv1.CustomResourceConversion {
	if c == nil {
		return nil
	}
	conversion := &extv1.CustomResourceConversion{Strategy: extv1.ConversionStrategyType(c.Strategy)}
	if c.Webhook != nil {
		conversion.Webhook = &extv1.WebhookConversion{ConversionReviewVersions: c.Webhook.ConversionReviewVersions}
		if config := c.Webhook.ClientConfig; config != nil {
			conversion.Webhook.ClientConfig = &extv1.WebhookClientConfig{URL: config.URL, Service: (*extv1.ServiceReference)(config.Service), CABundle: config.CABundle}
		}
	}
	return conversion
}

func columns(d *crossplane.Definition) []cluster.PrinterColumn {
	return []cluster.PrinterColumn{
		{Name: "Synced", Type: "string", JSONPath: ".status.conditions[?(@.type=='Synced')].status"},
		{Name: "Ready", Type: "string", JSONPath: ".status.conditions[?(@.type=='Ready')].status"},
		{Name: "Composition", Type: "string", JSONPath: "." + strings.Join(d.Setting("compositionRef", "name"), ".")},
		{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
	}
}
