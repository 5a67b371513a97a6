package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The values of [ProviderConfigReference.Kind].
const (
	ProviderConfigKind        = "ProviderConfig"
	ClusterProviderConfigKind = "ClusterProviderConfig"
)

// The values of [ProviderCredentials.Source].
const (
	CredentialsSecret           = "Secret"
	CredentialsInjectedIdentity = "InjectedIdentity"
)

// ProviderConfigReference names a ProviderConfig in the same namespace, or a ClusterProviderConfig.
type ProviderConfigReference struct {
	// +kubebuilder:validation:Enum=ProviderConfig;ClusterProviderConfig
	// +kubebuilder:default=ProviderConfig
	// +optional
	Kind string `json:"kind,omitempty"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// ProviderConfig lets the Objects and collections of its namespace use a kubeconfig
// from a Secret of that namespace. It grants nothing that the Secret does not.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fnpc,categories=fnpipe
// +kubebuilder:printcolumn:name="Secret",type=string,JSONPath=`.spec.credentials.secretRef.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProviderConfigSpec `json:"spec"`
}

// ProviderConfigSpec names a kubeconfig.
type ProviderConfigSpec struct {
	// +kubebuilder:validation:XValidation:rule="self.source == 'Secret'",message="only a ClusterProviderConfig can lend the controller's identity"
	Credentials ProviderCredentials `json:"credentials"`
}

// ProviderCredentials says as whom, and so in which cluster, the controller acts.
//
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) == (self.source == 'Secret')",message="secretRef goes with the source Secret, and only with it"
type ProviderCredentials struct {
	// Source is a kubeconfig in a Secret, or the controller's own identity in this cluster.
	// +kubebuilder:validation:Enum=Secret;InjectedIdentity
	Source string `json:"source"`
	// +optional
	SecretRef *KubeconfigReference `json:"secretRef,omitempty"`
}

// KubeconfigReference names a key of a Secret.
type KubeconfigReference struct {
	// Namespace is required in a ClusterProviderConfig. A ProviderConfig can name only its own.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`
}

// ClusterProviderConfig is an administrator's grant to the namespaces that it names.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=fncpc,categories=fnpipe
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.credentials.source`
// +kubebuilder:printcolumn:name="Allowed",type=string,JSONPath=`.spec.allowedNamespaces`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterProviderConfigSpec `json:"spec"`
}

// ClusterProviderConfigSpec says who may use which credentials, and where.
type ClusterProviderConfigSpec struct {
	// +kubebuilder:validation:XValidation:rule="!has(self.secretRef) || has(self.secretRef.__namespace__)",message="secretRef needs a namespace"
	Credentials ProviderCredentials `json:"credentials"`
	// AllowedNamespaces are those whose Objects and collections may use this config.
	// "*" stands for all. Without any, nobody may.
	// +listType=set
	// +optional
	AllowedNamespaces []string `json:"allowedNamespaces,omitempty"`
	// TargetNamespaces, if set, are the only ones that the config reaches, and it
	// then reaches nothing cluster-scoped.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +listType=set
	// +optional
	TargetNamespaces []string `json:"targetNamespaces,omitempty"`
}

// ProviderConfigList is a list of ProviderConfigs.
//
// +kubebuilder:object:root=true
type ProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProviderConfig `json:"items"`
}

// ClusterProviderConfigList is a list of ClusterProviderConfigs.
//
// +kubebuilder:object:root=true
type ClusterProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterProviderConfig `json:"items"`
}

func init() {
	register(&ProviderConfig{}, &ProviderConfigList{}, &ClusterProviderConfig{}, &ClusterProviderConfigList{})
}
