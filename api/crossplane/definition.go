package crossplane

// The scopes of a composite resource.
const (
	ScopeNamespaced = "Namespaced"
	ScopeCluster    = "Cluster"
	// ScopeLegacyCluster is that of Crossplane v1, with claims and connection Secrets.
	ScopeLegacyCluster = "LegacyCluster"
)

// Definition is a CompositeResourceDefinition (XRD), which defines a type of
// composite resource.
type Definition struct {
	APIVersion string         `json:"apiVersion"`
	Metadata   Metadata       `json:"metadata"`
	Spec       DefinitionSpec `json:"spec"`
}

// DefinitionSpec is the spec of a [Definition].
type DefinitionSpec struct {
	Group      string              `json:"group"`
	Names      Names               `json:"names"`
	ClaimNames Names               `json:"claimNames,omitzero"`
	Scope      string              `json:"scope,omitempty"`
	Versions   []DefinitionVersion `json:"versions"`
	Conversion Conversion          `json:"conversion,omitzero"`

	ConnectionSecretKeys           []string      `json:"connectionSecretKeys,omitempty"`
	DefaultCompositionRef          NameReference `json:"defaultCompositionRef,omitzero"`
	EnforcedCompositionRef         NameReference `json:"enforcedCompositionRef,omitzero"`
	DefaultCompositionUpdatePolicy string        `json:"defaultCompositionUpdatePolicy,omitempty"`

	DefaultCompositionRevisionSelector Selector `json:"defaultCompositionRevisionSelector,omitzero"`
}

// Selector selects by labels.
type Selector struct {
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
}

// Names are the names of a kind.
type Names struct {
	Kind   string `json:"kind"`
	Plural string `json:"plural"`
}

// Conversion says how an object changes version.
type Conversion struct {
	// Strategy is "Webhook", or else only the apiVersion changes.
	Strategy string `json:"strategy"`
}

// DefinitionVersion is one version of a composite resource's type.
type DefinitionVersion struct {
	Name   string `json:"name"`
	Served bool   `json:"served"`
	// Referenceable marks the version that Compositions are written for.
	Referenceable bool          `json:"referenceable"`
	Schema        VersionSchema `json:"schema,omitzero"`
}

// VersionSchema holds a version's schema.
type VersionSchema struct {
	OpenAPIV3Schema map[string]any `json:"openAPIV3Schema"`
}

// Scope returns the scope, whose default depends on the definition's apiVersion.
func (d *Definition) Scope() string {
	switch {
	case d.Spec.Scope != "":
		return d.Spec.Scope
	case d.APIVersion == APIExtensionsGroup+"/v1":
		return ScopeLegacyCluster
	default:
		return ScopeNamespaced
	}
}

// Legacy reports whether the scope is that of Crossplane v1. It is false for nil.
func (d *Definition) Legacy() bool { return d != nil && d.Scope() == ScopeLegacyCluster }

// Setting returns the path of a field that every composite resource's spec has,
// such as compositionRef. d may be nil.
func (d *Definition) Setting(keys ...string) []string {
	if d.Legacy() {
		return append([]string{"spec"}, keys...)
	}
	return append([]string{"spec", "crossplane"}, keys...)
}
