package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The marks of a [CompositionRevision].
const (
	// CompositionNameLabel has the name of its Composition, if that fits a label.
	CompositionNameLabel = "crossplane.io/composition-name"
	// WithdrawnAnnotation, if it is "true", keeps rollouts from a revision.
	WithdrawnAnnotation = "fnpipe.dev/withdrawn"
)

// CompositionRevision is a Composition as it once was, with the function releases that it
// resolved to. It has the labels that the Composition had. The controller makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=fnrev,categories=fnpipe
// +kubebuilder:printcolumn:name="Composition",type=string,JSONPath=`.spec.compositionName`
// +kubebuilder:printcolumn:name="Revision",type=integer,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name="XR-Kind",type=string,JSONPath=`.spec.composition.compositeTypeRef.kind`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type CompositionRevision struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RevisionSpec `json:"spec"`
}

// Withdrawn reports whether the revision has been undone.
func (r *CompositionRevision) Withdrawn() bool { return r.Annotations[WithdrawnAnnotation] == "true" }

// RevisionSpec cannot change, but for its number.
type RevisionSpec struct {
	// Revision counts from 1. A revision that its Composition returns to gets the next number.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:XValidation:rule="self >= oldSelf",message="the number can only grow"
	Revision int64 `json:"revision"`
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a revision cannot change"
	CompositionName string `json:"compositionName"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a revision cannot change"
	Composition Recipe `json:"composition"`
	// Functions has an entry for each step.
	// +kubebuilder:validation:MaxItems=99
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a revision cannot change"
	// +listType=atomic
	Functions []ResolvedFunction `json:"functions"`
}

// ResolvedFunction is what a step's functionRef led to.
type ResolvedFunction struct {
	Name string `json:"name"`
	// Package and Annotations are those of the Function, if there was one.
	// +optional
	Package string `json:"package,omitempty"`
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
	// Version and Digests identify the release, as in a lock.
	// +optional
	Version string `json:"version,omitempty"`
	// +optional
	Digests map[string]string `json:"digests,omitempty"`
}

// CompositionRevisionList is a list of CompositionRevisions.
//
// +kubebuilder:object:root=true
type CompositionRevisionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CompositionRevision `json:"items"`
}

func init() { register(&CompositionRevision{}, &CompositionRevisionList{}) }
