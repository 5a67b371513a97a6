package v1alpha1

// The name and kind of the settings file in the user's config folder.
const (
	SettingsFileName = "settings.yaml"
	SettingsKind     = "Settings"
)

// Settings holds a user's defaults.
type Settings struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Prefer is "fastest" or "newest", for steps and packages that state neither.
	Prefer string `json:"prefer,omitempty"`
}
