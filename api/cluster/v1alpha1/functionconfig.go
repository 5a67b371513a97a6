package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	plain "github.com/fnpipe/fnpipe/api/v1alpha1"
)

// DefaultLabel marks a FunctionConfig that comes with the install. It yields to any other.
const DefaultLabel = plain.Group + "/default"

// FunctionConfig maps a function's images and tags to executors.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=fnc,categories=fnpipe
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.image`
// +kubebuilder:printcolumn:name="Generation",type=integer,JSONPath=`.metadata.generation`
// +kubebuilder:printcolumn:name="Runner",type=integer,JSONPath=`.status.runner.appliedGeneration`
// +kubebuilder:printcolumn:name="Controller",type=integer,JSONPath=`.status.controller.appliedGeneration`
// +kubebuilder:printcolumn:name="Error",type=string,JSONPath=`.status.*.error`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FunctionConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="!has(self.podExecutor) || !has(self.podExecutor.minWarm) || !has(self.podExecutor.maxParallelExecutions) || self.podExecutor.maxParallelExecutions == 0 || self.podExecutor.minWarm <= self.podExecutor.maxParallelExecutions",message="podExecutor.minWarm is more than maxParallelExecutions"
	Spec plain.FunctionConfigSpec `json:"spec"`
	// +optional
	Status FunctionConfigStatus `json:"status,omitzero"`
}

// FunctionConfigStatus has a part for each component, which only that component writes.
type FunctionConfigStatus struct {
	// +optional
	Runner ComponentStatus `json:"runner,omitzero"`
	// +optional
	Controller ComponentStatus `json:"controller,omitzero"`
}

// ComponentStatus is what one component made of a FunctionConfig.
type ComponentStatus struct {
	// ObservedGeneration is the generation that the other fields describe.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// AppliedGeneration is the generation in use. It is absent while the object is ignored.
	// +optional
	AppliedGeneration int64 `json:"appliedGeneration,omitempty"`
	// Error says why the object is ignored, or which part of it cannot work.
	// +optional
	Error string `json:"error,omitempty"`
	// ConflictsWith names the other objects that claim the same release for the same executor.
	// +listType=atomic
	// +optional
	ConflictsWith []string `json:"conflictsWith,omitempty"`
}

// FunctionConfigList is a list of FunctionConfigs.
//
// +kubebuilder:object:root=true
type FunctionConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FunctionConfig `json:"items"`
}

func init() { register(&FunctionConfig{}, &FunctionConfigList{}) }
