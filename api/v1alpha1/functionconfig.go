package v1alpha1

import "encoding/json"

const (
	// FunctionConfigKind is the kind of the object that holds a [FunctionConfigSpec].
	FunctionConfigKind = "FunctionConfig"
	// PorchAPIVersion is that of Porch's FunctionConfigs, which load as they are.
	PorchAPIVersion = "config.porch.kpt.dev/v1alpha1"
	// FunctionConfigDirName is the folder of FunctionConfigs in the user's config folder.
	FunctionConfigDirName = "functions"
)

// FunctionConfigSpec maps a function's images and tags to executors.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="has(self.goExecutor) || has(self.binaryExecutor) || has(self.podExecutor)",message="give at least one of goExecutor, binaryExecutor and podExecutor"
type FunctionConfigSpec struct {
	// Image is the function's name, without a registry or a tag. Its last element is the function's ID.
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`
	// Prefixes are the registries and paths under which the image is this function.
	// An empty string, or an empty list, is the default prefix.
	// +optional
	Prefixes []string `json:"prefixes,omitempty"`
	// Protocol is "krm", the default, or "composition".
	// +kubebuilder:validation:Enum=krm;composition
	// +optional
	Protocol string `json:"protocol,omitempty"`

	// +optional
	GoExecutor *GoExecutor `json:"goExecutor,omitempty"`
	// +optional
	BinaryExecutor *BinaryExecutor `json:"binaryExecutor,omitempty"`
	// +optional
	PodExecutor *PodExecutor `json:"podExecutor,omitempty"`
}

// GoExecutor lets a builtin stand in for the image.
//
// +kubebuilder:object:generate=true
type GoExecutor struct {
	// Tags are the versions, semver constraints and literal tags that it serves.
	// +kubebuilder:validation:MinItems=1
	Tags []string `json:"tags"`
	// ID names the builtin. The default is the function's ID, or else the object's name.
	// +optional
	ID string `json:"id,omitempty"`
}

// BinaryExecutor lets a program stand in for the image.
//
// +kubebuilder:object:generate=true
type BinaryExecutor struct {
	// Tags are the versions, semver constraints and literal tags that it serves.
	// +kubebuilder:validation:MinItems=1
	Tags []string `json:"tags"`
	// Path is absolute, or relative to this object's file or to the runner's functions folder.
	// +kubebuilder:validation:MinLength=1
	Path string `json:"path"`
	// Args are passed to the program.
	// +optional
	Args []string `json:"args,omitempty"`
	// ReadPaths are files and folders that the program may read besides the system's, such as its interpreter's.
	// +optional
	ReadPaths []string `json:"readPaths,omitempty"`
}

// PodExecutor holds the settings of the pods that run the image.
//
// +kubebuilder:object:generate=true
type PodExecutor struct {
	// Tags are the versions, semver constraints and literal tags that the settings apply to. The default is all.
	// +optional
	Tags []string `json:"tags,omitempty"`
	// Digest is the image that the runner takes for a step that names the function with no tag.
	// +kubebuilder:validation:Pattern=`^sha256:[0-9a-f]{64}$`
	// +optional
	Digest string `json:"digest,omitempty"`
	// TimeToLive is how long an idle pod is kept, such as "30m".
	// +kubebuilder:validation:Pattern=`^(0|([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+)$`
	// +optional
	TimeToLive string `json:"timeToLive,omitempty"`
	// MaxParallelExecutions is the most pods for one image. Zero is the runner's default.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxParallelExecutions int32 `json:"maxParallelExecutions,omitempty"`
	// PreferredMaxQueueLength is the load on every pod at which another is started. Zero is the runner's default.
	// +kubebuilder:validation:Minimum=0
	// +optional
	PreferredMaxQueueLength int32 `json:"preferredMaxQueueLength,omitempty"`
	// MinWarm is how many pods are kept ready, however long they are idle.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinWarm int32 `json:"minWarm,omitempty"`
	// +optional
	TemplateOverrides *TemplateOverrides `json:"templateOverrides,omitempty"`
}

// TemplateOverrides replaces parts of a function's pod.
//
// +kubebuilder:object:generate=true
type TemplateOverrides struct {
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// SecurityContext is a core/v1 PodSecurityContext.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	SecurityContext json.RawMessage `json:"securityContext,omitempty"`
	// InitContainer has the resources, env and envFrom of a core/v1 Container.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	InitContainer json.RawMessage `json:"initContainer,omitempty"`
	// Container has the resources, env and envFrom of a core/v1 Container.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Container json.RawMessage `json:"container,omitempty"`
}
