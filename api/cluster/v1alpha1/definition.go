package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// CompositeResourceDefinition defines a kind of composite resource.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=fnxrd,categories=fnpipe
// +kubebuilder:printcolumn:name="Established",type=string,JSONPath=`.status.conditions[?(@.type=='Established')].status`
// +kubebuilder:printcolumn:name="Scope",type=string,JSONPath=`.spec.scope`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name == self.spec.names.plural + '.' + self.spec.group",message="the name must be <spec.names.plural>.<spec.group>"
type CompositeResourceDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DefinitionSpec `json:"spec"`
	// +optional
	Status DefinitionStatus `json:"status,omitzero"`
}

// DefinitionSpec is Crossplane's, without claims.
type DefinitionSpec struct {
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group"`
	// +kubebuilder:validation:XValidation:rule="self.kind == oldSelf.kind",message="the kind cannot change"
	Names DefinitionNames `json:"names"`
	// Scope LegacyCluster is Cluster with the layout of Crossplane v1: the
	// settings are in spec itself, not in spec.crossplane.
	// +kubebuilder:validation:Enum=Namespaced;Cluster;LegacyCluster
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the scope cannot change"
	// +kubebuilder:default=Namespaced
	// +optional
	Scope string `json:"scope,omitempty"`
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.exists_one(v, v.referenceable) && self.all(v, v.served || !v.referenceable)",message="exactly one version must be referenceable, and it must be served"
	// +listType=atomic
	Versions []DefinitionVersion `json:"versions"`
	// +optional
	Conversion *Conversion `json:"conversion,omitempty"`
	// Metadata is copied to the CRD.
	// +optional
	Metadata *DefinitionMetadata `json:"metadata,omitempty"`
	// ConnectionSecretKeys, unless it is empty, has the only keys that a connection Secret gets.
	// +listType=atomic
	// +optional
	ConnectionSecretKeys []string `json:"connectionSecretKeys,omitempty"`
	// DefaultCompositionRef is for a composite resource that selects no Composition.
	// +optional
	DefaultCompositionRef *ClusterReference `json:"defaultCompositionRef,omitempty"`
	// EnforcedCompositionRef overrides what a composite resource selects.
	// +optional
	EnforcedCompositionRef *ClusterReference `json:"enforcedCompositionRef,omitempty"`
	// DefaultCompositionUpdatePolicy is for a composite resource that states none. The default is Automatic.
	// +kubebuilder:validation:Enum=Automatic;Manual
	// +optional
	DefaultCompositionUpdatePolicy string `json:"defaultCompositionUpdatePolicy,omitempty"`
	// DefaultCompositionRevisionSelector is for a composite resource that has none.
	// +optional
	DefaultCompositionRevisionSelector *RevisionSelector `json:"defaultCompositionRevisionSelector,omitempty"`
}

// RevisionSelector selects CompositionRevisions.
type RevisionSelector struct {
	MatchLabels map[string]string `json:"matchLabels"`
}

// ClusterReference names a cluster-scoped object.
type ClusterReference struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// DefinitionMetadata is the metadata of a definition's CRD.
type DefinitionMetadata struct {
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// DefinitionVersion is one version of a kind of composite resource.
type DefinitionVersion struct {
	Name   string `json:"name"`
	Served bool   `json:"served"`
	// Referenceable marks the version that is stored, and that Compositions are written for.
	Referenceable bool `json:"referenceable"`
	// +optional
	Deprecated bool `json:"deprecated,omitempty"`
	// +optional
	DeprecationWarning *string `json:"deprecationWarning,omitempty"`
	// +optional
	Schema DefinitionSchema `json:"schema,omitzero"`
	// +listType=atomic
	// +optional
	AdditionalPrinterColumns []PrinterColumn `json:"additionalPrinterColumns,omitempty"`
	// +optional
	Subresources *DefinitionSubresources `json:"subresources,omitempty"`
}

// DefinitionSchema describes the spec and status of a composite resource.
type DefinitionSchema struct {
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	OpenAPIV3Schema *runtime.RawExtension `json:"openAPIV3Schema,omitempty"`
}

// DefinitionSubresources are those besides status, which is always there.
type DefinitionSubresources struct {
	// +optional
	Scale *ScaleSubresource `json:"scale,omitempty"`
}

// DefinitionStatus has the condition Established.
type DefinitionStatus struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// CompositeResourceDefinitionList is a list of CompositeResourceDefinitions.
//
// +kubebuilder:object:root=true
type CompositeResourceDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CompositeResourceDefinition `json:"items"`
}

func init() { register(&CompositeResourceDefinition{}, &CompositeResourceDefinitionList{}) }
