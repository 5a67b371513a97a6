package v1alpha1

// These types have the fields of their namesakes in a CustomResourceDefinition.
// They are declared here because that API's module requires the whole API server.

// DefinitionNames are the names of a kind of composite resource.
type DefinitionNames struct {
	Plural string `json:"plural"`
	// +optional
	Singular string `json:"singular,omitempty"`
	// +listType=atomic
	// +optional
	ShortNames []string `json:"shortNames,omitempty"`
	Kind       string   `json:"kind"`
	// +optional
	ListKind string `json:"listKind,omitempty"`
	// +listType=atomic
	// +optional
	Categories []string `json:"categories,omitempty"`
}

// PrinterColumn is a column of "kubectl get".
type PrinterColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// +optional
	Format string `json:"format,omitempty"`
	// +optional
	Description string `json:"description,omitempty"`
	// Priority above 0 shows the column only in the wide view.
	// +optional
	Priority int32  `json:"priority,omitempty"`
	JSONPath string `json:"jsonPath"`
}

// ScaleSubresource names the fields behind /scale.
type ScaleSubresource struct {
	SpecReplicasPath   string `json:"specReplicasPath"`
	StatusReplicasPath string `json:"statusReplicasPath"`
	// +optional
	LabelSelectorPath *string `json:"labelSelectorPath,omitempty"`
}

// Conversion says how one version becomes another.
type Conversion struct {
	// +kubebuilder:validation:Enum=None;Webhook
	Strategy string `json:"strategy"`
	// +optional
	Webhook *ConversionWebhook `json:"webhook,omitempty"`
}

// ConversionWebhook is the server that converts.
type ConversionWebhook struct {
	// +optional
	ClientConfig *WebhookClientConfig `json:"clientConfig,omitempty"`
	// +listType=atomic
	ConversionReviewVersions []string `json:"conversionReviewVersions"`
}

// WebhookClientConfig has either URL or Service.
type WebhookClientConfig struct {
	// +optional
	URL *string `json:"url,omitempty"`
	// +optional
	Service *WebhookService `json:"service,omitempty"`
	// +optional
	CABundle []byte `json:"caBundle,omitempty"`
}

// WebhookService names the Service in front of a webhook.
type WebhookService struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// +optional
	Path *string `json:"path,omitempty"`
	// +optional
	Port *int32 `json:"port,omitempty"`
}
