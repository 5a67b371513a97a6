package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ServiceTemplate is the model of the Service that each function pod gets under a service mesh.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=fnpipe
type ServiceTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Template has the metadata and spec of a core/v1 Service.
	// +kubebuilder:pruning:PreserveUnknownFields
	Template runtime.RawExtension `json:"template"`
}

// ServiceTemplateList is a list of ServiceTemplates.
//
// +kubebuilder:object:root=true
type ServiceTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ServiceTemplate `json:"items"`
}

func init() { register(&ServiceTemplate{}, &ServiceTemplateList{}) }
