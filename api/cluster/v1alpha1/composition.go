package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The values of [Recipe.ResourceRemoval].
const (
	RemovalGuarded         = "Guarded"
	RemovalAutomatic       = "Automatic"
	RemovalRequireApproval = "RequireApproval"
)

// ApprovalAnnotation lists what may be deleted, between commas. On a composite resource it has the
// UIDs of held resources. On a Composition it names a revision, or what is new in one.
const ApprovalAnnotation = "fnpipe.dev/approve-deletion"

// Composition is a pipeline of functions for one kind of composite resource.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=fncomp,categories=fnpipe
// +kubebuilder:printcolumn:name="XR-Kind",type=string,JSONPath=`.spec.compositeTypeRef.kind`
// +kubebuilder:printcolumn:name="XR-APIVersion",type=string,JSONPath=`.spec.compositeTypeRef.apiVersion`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.rollouts[0].revision`
// +kubebuilder:printcolumn:name="Rollout",type=string,JSONPath=`.status.conditions[?(@.type=='RolledOut')].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Composition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CompositionSpec `json:"spec"`
	// +optional
	Status CompositionStatus `json:"status,omitzero"`
}

// CompositionSpec is Crossplane's, with ResourceRemoval, limits on steps, and rollouts.
type CompositionSpec struct {
	Recipe `json:",inline"`
	// +optional
	Rollout RolloutSpec `json:"rollout,omitzero"`
	// RevisionHistoryLimit is how many revisions are kept, besides those in use. The default is 10.
	// +kubebuilder:validation:Minimum=1
	// +optional
	RevisionHistoryLimit int32 `json:"revisionHistoryLimit,omitempty"`
}

// Recipe is the part of a Composition that a revision keeps.
type Recipe struct {
	CompositeTypeRef CompositeTypeReference `json:"compositeTypeRef"`
	// +kubebuilder:validation:Enum=Pipeline
	// +optional
	Mode string `json:"mode,omitempty"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=99
	// +listType=map
	// +listMapKey=step
	Pipeline []PipelineStep `json:"pipeline"`
	// WriteConnectionSecretsToNamespace is for a cluster-scoped composite resource that names no Secret.
	// +optional
	WriteConnectionSecretsToNamespace string `json:"writeConnectionSecretsToNamespace,omitempty"`
	// ResourceRemoval says when a resource that is no longer desired is deleted. Guarded, the
	// default, goes by the cause. Automatic deletes at once, and RequireApproval when the
	// composite resource's annotation fnpipe.dev/approve-deletion names its UID.
	// +kubebuilder:validation:Enum=Guarded;Automatic;RequireApproval
	// +optional
	ResourceRemoval string `json:"resourceRemoval,omitempty"`
}

// CompositeTypeReference names a kind at its referenceable version.
type CompositeTypeReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// PipelineStep is one call of a function.
type PipelineStep struct {
	Step string `json:"step"`
	// FunctionRef names a Function, or else is a function ID.
	FunctionRef ClusterReference `json:"functionRef"`
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Input *runtime.RawExtension `json:"input,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +optional
	Credentials []StepCredentials `json:"credentials,omitempty"`
	// +optional
	Requirements StepRequirements `json:"requirements,omitzero"`
	// +optional
	Resources StepResources `json:"resources,omitzero"`
	// Timeout bounds each call, and is a duration such as "30s".
	// +optional
	Timeout string `json:"timeout,omitempty"`
	// +kubebuilder:validation:Enum=fastest;newest
	// +optional
	Prefer string `json:"prefer,omitempty"`
}

// StepResources is what a step needs, as quantities.
type StepResources struct {
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XPreserveUnknownFields
	// +optional
	Memory *runtime.RawExtension `json:"memory,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:XPreserveUnknownFields
	// +optional
	CPU *runtime.RawExtension `json:"cpu,omitempty"`
}

// StepCredentials passes a Secret's data to a function.
type StepCredentials struct {
	Name string `json:"name"`
	// +kubebuilder:validation:Enum=None;Secret
	Source string `json:"source"`
	// +optional
	SecretRef *StepSecretReference `json:"secretRef,omitempty"`
}

// StepSecretReference names a Secret.
type StepSecretReference struct {
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// StepRequirements are fetched before a step's first call. A namespaced
// composite resource may read them even outside its namespace.
type StepRequirements struct {
	// +listType=map
	// +listMapKey=requirementName
	// +optional
	RequiredResources []RequiredResource `json:"requiredResources,omitempty"`
	// +listType=map
	// +listMapKey=requirementName
	// +optional
	RequiredSchemas []RequiredSchema `json:"requiredSchemas,omitempty"`
}

// RequiredResource selects by name, by labels, or everything of a kind.
type RequiredResource struct {
	RequirementName string `json:"requirementName"`
	APIVersion      string `json:"apiVersion"`
	Kind            string `json:"kind"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
}

// RequiredSchema selects the OpenAPI schema of a kind.
type RequiredSchema struct {
	RequirementName string `json:"requirementName"`
	APIVersion      string `json:"apiVersion"`
	Kind            string `json:"kind"`
}

// CompositionList is a list of Compositions.
//
// +kubebuilder:object:root=true
type CompositionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Composition `json:"items"`
}

func init() { register(&Composition{}, &CompositionList{}) }
