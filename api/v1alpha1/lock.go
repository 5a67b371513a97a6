package v1alpha1

// The name and kind of the lock file.
const (
	LockFileName = "fnpipe.lock"
	LockKind     = "Lock"
)

// Lock pins the functions of a package, or of a folder of Compositions.
type Lock struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Functions  []LockedFunction `json:"functions"`
}

// LockedFunction is the release for every step that names this function and tag.
type LockedFunction struct {
	// Function is an ID or an image's repository, as the step has it.
	Function string `json:"function"`
	// Tag is the step's tag or digest.
	Tag string `json:"tag,omitempty"`
	// Version is the exact release, or a literal tag that Digests then pins.
	Version string `json:"version,omitempty"`
	// Source is where "fnpipe install" gets the release.
	Source string `json:"source,omitempty"`
	// Digests is keyed by "image", "module", or a platform such as "linux/amd64".
	Digests map[string]string `json:"digests,omitempty"`
}
