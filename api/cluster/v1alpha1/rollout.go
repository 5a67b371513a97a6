package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RolloutSpec says how a new revision reaches the composite resources that follow their Composition.
type RolloutSpec struct {
	// Stages are the percentages that have the revision after each stage. A last stage
	// takes the rest. The default is 10 and 50, and [100] moves all at once.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:Minimum=1
	// +kubebuilder:validation:items:Maximum=100
	// +listType=atomic
	// +optional
	Stages []int32 `json:"stages,omitempty"`
	// IntervalSeconds is how long each stage is watched. The default is the controller's --rollout-interval.
	// +kubebuilder:validation:Minimum=0
	// +optional
	IntervalSeconds *int32 `json:"intervalSeconds,omitempty"`
	// MaxUnsynced is how many may stop being Synced without halting the rollout.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxUnsynced int32 `json:"maxUnsynced,omitempty"`
}

// The conditions of a [Composition].
const (
	// ConditionRevised is false while the Composition, as it is, has no revision.
	ConditionRevised = "Revised"
	// ConditionRolledOut has the phase of its least advanced rollout as its reason, or else ReasonUndone.
	ConditionRolledOut = "RolledOut"
	// ReasonUndone says that the Composition's own revision is withdrawn.
	ReasonUndone = "Undone"
)

// CompositionStatus tells of revisions and rollouts.
type CompositionStatus struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// LatestRevision names the last that was made of the Composition.
	// +optional
	LatestRevision string `json:"latestRevision,omitempty"`
	// Rollouts has one entry for no compositionRevisionSelector, and one for each that is in use.
	// +listType=atomic
	// +optional
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// InUse lists the revisions that composite resources have.
	// +listType=atomic
	// +optional
	InUse []RevisionUse `json:"inUse,omitempty"`
}

// The phases of a [Rollout].
const (
	RolloutProgressing = "Progressing"
	RolloutHalted      = "Halted"
	RolloutComplete    = "Complete"
)

// Rollout is the way of one revision to the composite resources that share a selector.
type Rollout struct {
	// +optional
	Selector string `json:"selector,omitempty"`
	Revision string `json:"revision"`
	// Stable is the last revision whose rollout was complete.
	// +optional
	Stable string `json:"stable,omitempty"`
	// +kubebuilder:validation:Enum=Progressing;Halted;Complete
	Phase string `json:"phase"`
	// Message says why it is halted.
	// +optional
	Message string `json:"message,omitempty"`
	// Updated of Total composite resources have the revision.
	Updated int32 `json:"updated"`
	Total   int32 `json:"total"`
	// Stage counts from 0. WatchedSince is when all of that stage had run the revision.
	// +optional
	Stage int32 `json:"stage,omitempty"`
	// +optional
	WatchedSince *metav1.MicroTime `json:"watchedSince,omitempty"`
}

// RevisionUse counts the composite resources that have a revision.
type RevisionUse struct {
	Revision string `json:"revision"`
	Total    int32  `json:"total"`
	// Pinned have the update policy Manual, and Holding wait for the revision's deletions to be approved.
	// +optional
	Pinned int32 `json:"pinned,omitempty"`
	// +optional
	Holding int32 `json:"holding,omitempty"`
}
