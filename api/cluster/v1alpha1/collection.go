package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	plain "github.com/fnpipe/fnpipe/api/v1alpha1"
)

// MembershipLabel is on every member of a collection. Its value is the collection's name.
const MembershipLabel = plain.Group + "/owned-by-collection"

// ObservedObjectCollection keeps one observe-only Object for each resource that it selects.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=fncol,categories=fnpipe
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.observeObjects.kind`
// +kubebuilder:printcolumn:name="Members",type=integer,JSONPath=`.status.memberCount`
// +kubebuilder:printcolumn:name="ProviderConfig",type=string,JSONPath=`.spec.providerConfigRef.name`
// +kubebuilder:printcolumn:name="Synced",type=string,JSONPath=`.status.conditions[?(@.type=='Synced')].status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=='Ready')].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) < 64",message="the name is a label's value, so it can have at most 63 characters"
type ObservedObjectCollection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec CollectionSpec `json:"spec"`
	// +optional
	Status CollectionStatus `json:"status,omitzero"`
}

// CollectionSpec is provider-kubernetes's, with more ways to select and a limit.
type CollectionSpec struct {
	ObserveObjects ObserveObjects `json:"observeObjects"`
	// ProviderConfigRef, if absent, confines the collection to its own namespace of this cluster.
	// +optional
	ProviderConfigRef *ProviderConfigReference `json:"providerConfigRef,omitempty"`
	// +optional
	ObjectTemplate MemberTemplate `json:"objectTemplate,omitzero"`
	// MaxMembers bounds the members. Past it, the newest matches are kept.
	// +kubebuilder:default=1000
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +optional
	MaxMembers int32 `json:"maxMembers,omitempty"`
}

// ObserveObjects selects the resources of a kind that meet every criterion given.
//
// +kubebuilder:validation:XValidation:rule="!has(self.eventsAbout) || (self.kind == 'Event' && self.apiVersion in ['v1', 'events.k8s.io/v1'])",message="eventsAbout needs the kind Event, of v1 or events.k8s.io/v1"
// +kubebuilder:validation:XValidation:rule="!has(self.eventsAbout) || !has(self.ownedBy)",message="set only one of eventsAbout and ownedBy"
type ObserveObjects struct {
	// +kubebuilder:validation:MinLength=1
	APIVersion string `json:"apiVersion"`
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// Namespace defaults to every namespace that the collection may reach. If ownedBy
	// or eventsAbout names a namespaced object, it defaults to the collection's own.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// +optional
	Selector metav1.LabelSelector `json:"selector,omitzero"`
	// OwnedBy selects the descendants of an object, through any kinds between.
	// +optional
	OwnedBy *RelatedObject `json:"ownedBy,omitempty"`
	// EventsAbout selects the Events about an object.
	// +optional
	EventsAbout *RelatedObject `json:"eventsAbout,omitempty"`
}

// RelatedObject names an object in the observed namespace, or a cluster-scoped one.
type RelatedObject struct {
	// +kubebuilder:validation:MinLength=1
	APIVersion string `json:"apiVersion"`
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}

// MemberTemplate is what every member carries.
type MemberTemplate struct {
	// +optional
	Metadata MemberMetadata `json:"metadata,omitzero"`
}

// MemberMetadata is the labels and annotations of a member.
type MemberMetadata struct {
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// CollectionStatus has the conditions Synced and Ready, and says how to find the members.
type CollectionStatus struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// MembershipLabel selects the members.
	// +optional
	MembershipLabel map[string]string `json:"membershipLabel,omitempty"`
	// +optional
	MemberCount int32 `json:"memberCount"`
	// Members has the names of the first 100 member Objects, in order.
	// +listType=atomic
	// +optional
	Members []string `json:"members,omitempty"`
}

// ObservedObjectCollectionList is a list of ObservedObjectCollections.
//
// +kubebuilder:object:root=true
type ObservedObjectCollectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ObservedObjectCollection `json:"items"`
}

func init() { register(&ObservedObjectCollection{}, &ObservedObjectCollectionList{}) }
