// Package crossplane holds the parts of Crossplane's manifests that fnpipe reads.
package crossplane

// The API groups of the manifests. [OwnGroup] has kinds with the same specs.
const (
	APIExtensionsGroup = "apiextensions.crossplane.io"
	PackageGroup       = "pkg.crossplane.io"
	OwnGroup           = "fnpipe.dev"
)

// OwnAPIVersion is that of the kinds in [OwnGroup].
const OwnAPIVersion = OwnGroup + "/v1alpha1"

// The kinds of manifest.
const (
	CompositionKind = "Composition"
	RevisionKind    = "CompositionRevision"
	FunctionKind    = "Function"
	DefinitionKind  = "CompositeResourceDefinition"
	EnvironmentKind = "EnvironmentConfig"
)

// Labels and annotations of composite and composed resources.
const (
	ResourceNameAnnotation = "crossplane.io/composition-resource-name"
	PausedAnnotation       = "crossplane.io/paused"
	CompositeLabel         = "crossplane.io/composite"
	ClaimNameLabel         = "crossplane.io/claim-name"
	ClaimNamespaceLabel    = "crossplane.io/claim-namespace"
)

// ConnectionSecretType is the type of a Secret of connection details.
const ConnectionSecretType = "connection.crossplane.io/v1alpha1" //nolint:gosec // It is a type's name.

// Metadata identifies a manifest.
type Metadata struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// TypeReference names a kind at one version.
type TypeReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// NameReference names a cluster-scoped object.
type NameReference struct {
	Name string `json:"name"`
}

// Condition is an entry of an object's status.conditions.
type Condition struct {
	Type string `json:"type"`
	// Status is "True", "False" or "Unknown".
	Status             string `json:"status"`
	Reason             string `json:"reason,omitempty"`
	Message            string `json:"message,omitempty"`
	LastTransitionTime string `json:"lastTransitionTime,omitempty"`
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
}

// Composition is a pipeline of functions for one type of composite resource.
type Composition struct {
	APIVersion string          `json:"apiVersion"`
	Metadata   Metadata        `json:"metadata"`
	Spec       CompositionSpec `json:"spec"`
}

// CompositionSpec is the spec of a [Composition].
type CompositionSpec struct {
	CompositeTypeRef TypeReference `json:"compositeTypeRef"`
	// Mode is "Pipeline" or empty. The "Resources" mode is refused.
	Mode     string         `json:"mode,omitempty"`
	Pipeline []PipelineStep `json:"pipeline,omitempty"`
	// Resources is read only to recognise the Resources mode.
	Resources                         []any  `json:"resources,omitempty"`
	WriteConnectionSecretsToNamespace string `json:"writeConnectionSecretsToNamespace,omitempty"`
	// ResourceRemoval is fnpipe's own: "Guarded", which is the default, "Automatic" or "RequireApproval".
	ResourceRemoval string `json:"resourceRemoval,omitempty"`
}

// PipelineStep is one call of a function.
type PipelineStep struct {
	Step         string         `json:"step"`
	FunctionRef  NameReference  `json:"functionRef"`
	Input        map[string]any `json:"input,omitempty"`
	Credentials  []Credential   `json:"credentials,omitempty"`
	Requirements Requirements   `json:"requirements,omitzero"`

	// Resources, Timeout and Prefer are fnpipe's own, and override the Function's annotations.
	Resources StepResources `json:"resources,omitzero"`
	Timeout   string        `json:"timeout,omitempty"`
	Prefer    string        `json:"prefer,omitempty"`

	// Position says where the step is written, such as "composition.yaml:12".
	Position string `json:"-"`
}

// StepResources is what a step needs, as Kubernetes quantities.
type StepResources struct {
	Memory string `json:"memory,omitempty"`
	CPU    string `json:"cpu,omitempty"`
}

// Credential passes a Secret's data to a function.
type Credential struct {
	Name string `json:"name"`
	// Source is "Secret" or "None".
	Source    string           `json:"source"`
	SecretRef *SecretReference `json:"secretRef,omitempty"`
}

// SecretReference names a Secret.
type SecretReference struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Requirements are fetched before a step's first call.
type Requirements struct {
	RequiredResources []RequiredResource `json:"requiredResources,omitempty"`
	RequiredSchemas   []RequiredSchema   `json:"requiredSchemas,omitempty"`
}

// RequiredResource selects by name, by labels, or everything of a kind.
type RequiredResource struct {
	RequirementName string            `json:"requirementName"`
	APIVersion      string            `json:"apiVersion"`
	Kind            string            `json:"kind"`
	Namespace       string            `json:"namespace,omitempty"`
	Name            string            `json:"name,omitempty"`
	MatchLabels     map[string]string `json:"matchLabels,omitempty"`
}

// RequiredSchema selects the OpenAPI schema of a kind.
type RequiredSchema struct {
	RequirementName string `json:"requirementName"`
	APIVersion      string `json:"apiVersion"`
	Kind            string `json:"kind"`
}
