// Package kpt holds the types of kpt's file formats, with fnpipe's additions to a step.
package kpt

// The name and type of the file that makes a folder a package.
const (
	FileName   = "Kptfile"
	APIVersion = "kpt.dev/v1"
	Kind       = "Kptfile"
)

// Annotations of the root Kptfile.
const (
	// BreadthFirstAnnotation, if "true", renders parents before their subpackages.
	BreadthFirstAnnotation = "kpt.dev/bfs-rendering"
	// SaveOnFailureAnnotation, if "true", keeps the work of the steps before a failure.
	SaveOnFailureAnnotation = "kpt.dev/save-on-render-failure"
	// PreferAnnotation is the default of [Step.Prefer], in any Kptfile and those below it.
	PreferAnnotation = "fnpipe.dev/prefer"
)

// Kptfile describes a package. The fields of type any play no part in a render.
type Kptfile struct {
	APIVersion   string   `json:"apiVersion"`
	Kind         string   `json:"kind"`
	Metadata     Metadata `json:"metadata"`
	Upstream     any      `json:"upstream,omitempty"`
	UpstreamLock any      `json:"upstreamLock,omitempty"`
	Info         any      `json:"info,omitempty"`
	Pipeline     Pipeline `json:"pipeline,omitzero"`
	Inventory    any      `json:"inventory,omitempty"`
	Status       any      `json:"status,omitempty"`
}

// Metadata is the part of Kubernetes object metadata that kpt's files have.
type Metadata struct {
	Name        string            `json:"name,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Pipeline lists a package's steps. What a validator outputs is discarded.
type Pipeline struct {
	Mutators   []Step `json:"mutators,omitempty"`
	Validators []Step `json:"validators,omitempty"`
}

// Step is one call of a function. Exactly one of Function, Image and Exec is set.
type Step struct {
	Name string `json:"name,omitempty"`
	// Function is the ID of a function, wherever it may run.
	Function string `json:"function,omitempty"`
	// Image is an OCI image.
	Image string `json:"image,omitempty"`
	// Exec is a command line.
	Exec string `json:"exec,omitempty"`
	// Tag is an exact version, a floating vX.Y, a semver constraint or a literal tag.
	Tag string `json:"tag,omitempty"`
	// Prefer is "fastest" or "newest".
	Prefer string `json:"prefer,omitempty"`

	ConfigPath string            `json:"configPath,omitempty"`
	ConfigMap  map[string]string `json:"configMap,omitempty"`
	ConfigRef  *ResourceRef      `json:"configRef,omitempty"`

	Selectors []Selector `json:"selectors,omitempty"`
	Exclude   []Selector `json:"exclude,omitempty"`
	// When is a CEL expression over the selected resources. The step is skipped if it is false.
	When string `json:"when,omitempty"`

	Resources Resources `json:"resources,omitzero"`
	// Timeout is a duration such as "30s".
	Timeout string `json:"timeout,omitempty"`
}

// Resources is what a step needs, and its limit, as Kubernetes quantities.
type Resources struct {
	Memory string `json:"memory,omitempty"`
	CPU    string `json:"cpu,omitempty"`
}

// Selector matches the resources that have all of its fields.
type Selector struct {
	APIVersion  string            `json:"apiVersion,omitempty"`
	Kind        string            `json:"kind,omitempty"`
	Name        string            `json:"name,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// IsEmpty reports whether the selector has no field, and so matches everything.
func (s Selector) IsEmpty() bool {
	return s.APIVersion == "" && s.Kind == "" && s.Name == "" && s.Namespace == "" &&
		len(s.Labels) == 0 && len(s.Annotations) == 0
}

// RenderedCondition is the type of the condition that a render records.
const RenderedCondition = "Rendered"

// Condition is an entry of a Kptfile's status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// RenderStatus is a Kptfile's status.renderStatus.
type RenderStatus struct {
	MutationSteps   []StepResult `json:"mutationSteps,omitempty"`
	ValidationSteps []StepResult `json:"validationSteps,omitempty"`
	ErrorSummary    string       `json:"errorSummary,omitempty"`
}
