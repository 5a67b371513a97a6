package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EnvironmentConfig is data that every composite resource may read.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=fnpipe
type EnvironmentConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Data *runtime.RawExtension `json:"data,omitempty"`
}

// EnvironmentConfigList is a list of EnvironmentConfigs.
//
// +kubebuilder:object:root=true
type EnvironmentConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EnvironmentConfig `json:"items"`
}

func init() { register(&EnvironmentConfig{}, &EnvironmentConfigList{}) }
