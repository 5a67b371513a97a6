package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Function gives a name to a function's image.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=fnpipe
// +kubebuilder:printcolumn:name="Package",type=string,JSONPath=`.spec.package`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Function struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec FunctionSpec `json:"spec,omitzero"`
}

// FunctionSpec names the image. How it runs is a FunctionConfig's to say.
type FunctionSpec struct {
	// Package is an OCI image. Without it the Function's name is a function ID.
	// +optional
	Package string `json:"package,omitempty"`
}

// FunctionList is a list of Functions.
//
// +kubebuilder:object:root=true
type FunctionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Function `json:"items"`
}

func init() { register(&Function{}, &FunctionList{}) }
