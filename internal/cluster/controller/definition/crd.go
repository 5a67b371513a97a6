package definition

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
)

const (
	// category is that of every composite resource, here and in Crossplane.
	category = "composite"
	// maxName lets the name of a composite resource be a label's value.
	maxName = 63
)

type (
	schema     = extv1.JSONSchemaProps
	properties = map[string]schema
)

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
	for _, v := range d.Spec.Versions {
		root, err := schemaFor(v, d.Spec.Scope)
		if err != nil {
			return nil, fmt.Errorf("the schema of version %s: %w", v.Name, err)
		}
		version := extv1.CustomResourceDefinitionVersion{
			Name: v.Name, Served: v.Served, Storage: v.Referenceable, Deprecated: v.Deprecated, DeprecationWarning: v.DeprecationWarning,
			Schema:       &extv1.CustomResourceValidation{OpenAPIV3Schema: root},
			Subresources: &extv1.CustomResourceSubresources{Status: &extv1.CustomResourceSubresourceStatus{}},
		}
		for _, column := range append(v.AdditionalPrinterColumns, columns(d.Spec.Scope)...) {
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

func columns(scope string) []cluster.PrinterColumn {
	settings := ".spec.crossplane"
	if scope == crossplane.ScopeLegacyCluster {
		settings = ".spec"
	}
	return []cluster.PrinterColumn{
		{Name: "Synced", Type: "string", JSONPath: ".status.conditions[?(@.type=='Synced')].status"},
		{Name: "Ready", Type: "string", JSONPath: ".status.conditions[?(@.type=='Ready')].status"},
		{Name: "Composition", Type: "string", JSONPath: settings + ".compositionRef.name"},
		{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
	}
}

// schemaFor adds the fields that every composite resource has to the declared spec and status.
func schemaFor(version cluster.DefinitionVersion, scope string) (*schema, error) {
	var declared schema
	if raw := version.Schema.OpenAPIV3Schema; raw != nil {
		if err := json.Unmarshal(raw.Raw, &declared); err != nil {
			return nil, err
		}
	}
	spec := declared.Properties["spec"]
	if scope == crossplane.ScopeLegacyCluster {
		spec = with(spec, settings())
	} else {
		spec = with(spec, properties{"crossplane": with(schema{Description: "How this resource is composed."}, settings())})
	}
	if _, own := spec.Properties["writeConnectionSecretToRef"]; !own {
		spec.Properties["writeConnectionSecretToRef"] = secretRef(scope)
	}
	name := declared.Properties["metadata"].Properties["name"]
	name.Type, name.MaxLength = "string", new(min(*cmp.Or(name.MaxLength, new(int64(maxName))), maxName))

	root := with(schema{Description: declared.Description, XValidations: declared.XValidations}, texts("apiVersion", "kind"))
	root.Properties["metadata"] = with(schema{}, properties{"name": name})
	root.Properties["spec"] = spec
	root.Properties["status"] = with(declared.Properties["status"], properties{"conditions": conditions()})
	if len(spec.Required) > 0 || len(spec.XValidations) > 0 {
		root.Required = []string{"spec"}
	} else {
		// The defaults within a spec apply only if there is one.
		spec.Default = &extv1.JSON{Raw: []byte("{}")}
		root.Properties["spec"] = spec
	}
	return &root, nil
}

// with returns the schema of an object that has further fields, and no default of its own.
func with(base schema, fields properties, required ...string) schema {
	all := properties{}
	maps.Copy(all, base.Properties)
	maps.Copy(all, fields)
	base.Type, base.Default, base.Properties, base.Required = "object", nil, all, append(base.Required, required...)
	return base
}

func texts(names ...string) properties {
	fields := properties{}
	for _, name := range names {
		fields[name] = schema{Type: "string"}
	}
	return fields
}

func listOf(item schema, listType string, keys ...string) schema {
	return schema{Type: "array", Items: &extv1.JSONSchemaPropsOrArray{Schema: &item}, XListType: &listType, XListMapKeys: keys}
}

func settings() properties {
	labels := schema{Type: "object", AdditionalProperties: &extv1.JSONSchemaPropsOrBool{Allows: true, Schema: &schema{Type: "string"}}}
	return properties{
		"compositionRef":          with(schema{}, texts("name"), "name"),
		"compositionSelector":     with(schema{}, properties{"matchLabels": labels}, "matchLabels"),
		"compositionUpdatePolicy": {Type: "string", Enum: []extv1.JSON{{Raw: []byte(`"Automatic"`)}}},
		"resourceRefs":            listOf(with(schema{}, texts("apiVersion", "kind", "namespace", "name", "resourceName"), "apiVersion", "kind"), "atomic"),
	}
}

func secretRef(scope string) schema {
	if scope == crossplane.ScopeNamespaced {
		return with(schema{}, texts("name"), "name")
	}
	return with(schema{}, texts("name", "namespace"), "name", "namespace")
}

func conditions() schema {
	fields := texts("type", "status", "reason", "message")
	fields["lastTransitionTime"] = schema{Type: "string", Format: "date-time"}
	fields["observedGeneration"] = schema{Type: "integer", Format: "int64"}
	return listOf(with(schema{}, fields, "type", "status", "reason", "lastTransitionTime"), "map", "type")
}
