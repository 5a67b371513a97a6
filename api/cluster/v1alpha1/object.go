package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object manages or observes one resource of any kind, in this cluster or another.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=fnobj,categories=fnpipe
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.forProvider.manifest.kind`
// +kubebuilder:printcolumn:name="Resource",type=string,JSONPath=`.status.atProvider.manifest.metadata.name`
// +kubebuilder:printcolumn:name="ProviderConfig",type=string,JSONPath=`.spec.providerConfigRef.name`
// +kubebuilder:printcolumn:name="Synced",type=string,JSONPath=`.status.conditions[?(@.type=='Synced')].status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=='Ready')].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ObjectSpec `json:"spec"`
	// +optional
	Status ObjectStatus `json:"status,omitzero"`
}

// ManagementAction is something that an Object may do to its resource.
//
// +kubebuilder:validation:Enum=Observe;Create;Update;Delete;LateInitialize;"*"
type ManagementAction string

// The actions that have an effect.
const (
	ActionObserve ManagementAction = "Observe"
	ActionCreate  ManagementAction = "Create"
	ActionUpdate  ManagementAction = "Update"
	ActionDelete  ManagementAction = "Delete"
	ActionAll     ManagementAction = "*"
)

// ObjectSpec is that of provider-kubernetes's namespaced Object, with SecretData.
type ObjectSpec struct {
	ForProvider ObjectParameters `json:"forProvider"`
	// ManagementPolicies are the actions allowed. An empty list pauses the Object.
	// +kubebuilder:default={"*"}
	// +kubebuilder:validation:MaxItems=6
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || '*' in self || 'Observe' in self",message="every other action needs Observe"
	// +listType=atomic
	// +optional
	ManagementPolicies []ManagementAction `json:"managementPolicies,omitzero"`
	// DeletionPolicy Orphan takes Delete out of the management policy "*".
	// +kubebuilder:validation:Enum=Delete;Orphan
	// +optional
	DeletionPolicy string `json:"deletionPolicy,omitempty"`
	// ProviderConfigRef, if absent, confines the Object to its own namespace of this cluster.
	// +optional
	ProviderConfigRef *ProviderConfigReference `json:"providerConfigRef,omitempty"`
	// References name objects of this cluster that must exist first.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	References []ObjectReference `json:"references,omitempty"`
	// +optional
	Readiness Readiness `json:"readiness,omitzero"`
	// ConnectionDetails are read in the resource's cluster.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	ConnectionDetails []ConnectionDetail `json:"connectionDetails,omitempty"`
	// WriteConnectionSecretToRef names a Secret in the Object's namespace.
	// +optional
	WriteConnectionSecretToRef *ConnectionSecretReference `json:"writeConnectionSecretToRef,omitempty"`
	// SecretData says whether the status shows the values of a Secret. The default is Redact.
	// +kubebuilder:validation:Enum=Redact;Reveal
	// +optional
	SecretData string `json:"secretData,omitempty"`
	// Watch has no effect: every resource is watched.
	// +optional
	Watch bool `json:"watch,omitempty"`
}

// ShareAnnotation, on a Secret, lets an Object of its namespace read it without a
// config. Its value is Object/NAME or "*", and [Invites] reads it.
const ShareAnnotation = "fnpipe.dev/share"

// SecretDataReveal is the value of [ObjectSpec.SecretData] that turns redaction off.
const SecretDataReveal = "Reveal"

// Allows reports whether the policies permit an action.
func (s *ObjectSpec) Allows(action ManagementAction) bool {
	if slices.Contains(s.ManagementPolicies, action) {
		return true
	}
	orphaned := action == ActionDelete && s.DeletionPolicy == "Orphan"
	return slices.Contains(s.ManagementPolicies, ActionAll) && !orphaned
}

// ObjectParameters describe the resource.
type ObjectParameters struct {
	// Manifest is the resource. Its name and namespace default to the Object's.
	// +kubebuilder:validation:EmbeddedResource
	// +kubebuilder:pruning:PreserveUnknownFields
	Manifest runtime.RawExtension `json:"manifest"`
	// DeletionPropagationPolicy is for the resource's dependents. The default is Background.
	// +kubebuilder:validation:Enum=Orphan;Background;Foreground
	// +optional
	DeletionPropagationPolicy metav1.DeletionPropagation `json:"deletionPropagationPolicy,omitempty"`
}

// ObjectReference is a dependency, or a field to copy into the manifest.
//
// +kubebuilder:validation:XValidation:rule="has(self.dependsOn) || has(self.patchesFrom)",message="set dependsOn or patchesFrom"
type ObjectReference struct {
	// +optional
	DependsOn *DependsOn `json:"dependsOn,omitempty"`
	// +optional
	PatchesFrom *PatchesFrom `json:"patchesFrom,omitempty"`
	// ToFieldPath is a path in the manifest. The default is patchesFrom.fieldPath.
	// +optional
	ToFieldPath string `json:"toFieldPath,omitempty"`
}

// DependsOn names an object: by default an Object in the same namespace.
type DependsOn struct {
	// +kubebuilder:default="fnpipe.dev/v1alpha1"
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// +kubebuilder:default=Object
	// +optional
	Kind string `json:"kind,omitempty"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// PatchesFrom names a field of an object.
type PatchesFrom struct {
	DependsOn `json:",inline"`
	// +kubebuilder:validation:MinLength=1
	FieldPath string `json:"fieldPath"`
}

// The values of [Readiness.Policy].
const (
	ReadinessSuccessfulCreate = "SuccessfulCreate"
	ReadinessDeriveFromObject = "DeriveFromObject"
	ReadinessAllTrue          = "AllTrue"
	ReadinessCEL              = "DeriveFromCelQuery"
)

// Readiness says when an Object is Ready.
//
// +kubebuilder:validation:XValidation:rule="!has(self.policy) || self.policy != 'DeriveFromCelQuery' || (has(self.celQuery) && size(self.celQuery) > 0)",message="the policy DeriveFromCelQuery needs a celQuery"
type Readiness struct {
	// Policy defaults to SuccessfulCreate.
	// +kubebuilder:validation:Enum=SuccessfulCreate;DeriveFromObject;AllTrue;DeriveFromCelQuery
	// +optional
	Policy string `json:"policy,omitempty"`
	// CELQuery is a Boolean expression in which "object" is the live resource.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	CELQuery string `json:"celQuery,omitempty"`
}

// ConnectionDetail copies a field of an object to a key of the connection Secret.
type ConnectionDetail struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Namespace defaults to the Object's.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// +kubebuilder:validation:MinLength=1
	FieldPath string `json:"fieldPath"`
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	ToConnectionSecretKey string `json:"toConnectionSecretKey"`
}

// ConnectionSecretReference names a Secret in the namespace of its writer.
type ConnectionSecretReference struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// ObjectStatus has the conditions Synced and Ready, and the live resource.
type ObjectStatus struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// +optional
	AtProvider ObjectObservation `json:"atProvider,omitzero"`
}

// ObjectObservation is the resource as it was last seen.
type ObjectObservation struct {
	// Manifest is absent while the resource does not exist.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Manifest *runtime.RawExtension `json:"manifest,omitempty"`
	// ManagedUID is that of the resource which the Object made or took over.
	// +optional
	ManagedUID string `json:"managedUID,omitempty"`
}

// ObjectList is a list of Objects.
//
// +kubebuilder:object:root=true
type ObjectList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Object `json:"items"`
}

func init() { register(&Object{}, &ObjectList{}) }
