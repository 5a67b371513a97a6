package v1alpha1

// InstalledFunctionKind is the kind of a record in the function library.
const InstalledFunctionKind = "InstalledFunction"

// InstalledFunction is the library's record of one release.
type InstalledFunction struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	ID         string `json:"id"`
	// Version is an exact version where one is known, and otherwise a literal tag.
	Version string `json:"version"`
	// Tags are the names, such as "latest" or a branch, that last resolved to this release.
	Tags     []string `json:"tags,omitempty"`
	Protocol string   `json:"protocol"`
	// Source is MODULE@VERSION, a URL, oci://IMAGE, or a local folder.
	Source string `json:"source"`
	// Digests are those of the source, keyed as in a lock.
	Digests      map[string]string `json:"digests,omitempty"`
	Verification Verification      `json:"verification"`
	// Signer is set if the verification was by signature.
	Signer string `json:"signer,omitempty"`
	// ProgramDigest is that of the stored program, and names its file.
	ProgramDigest string   `json:"programDigest"`
	Args          []string `json:"args,omitempty"`
	// Lacks names something that the function's image has beside the program, if there is any such thing.
	Lacks string `json:"lacks,omitempty"`
	// Interpreter is set if the program is a folder. An absolute path in Args is then one within that.
	Interpreter *Interpreter `json:"interpreter,omitempty"`
}

// Interpreter is the program of this machine that runs an installed folder.
type Interpreter struct {
	Path string `json:"path"`
	// ReadPaths are the interpreter's own libraries.
	ReadPaths []string `json:"readPaths,omitempty"`
}

// Verification says how a release was checked when it was installed.
type Verification string

// The ways of verifying.
const (
	VerifiedByChecksumDatabase Verification = "checksum database"
	VerifiedByDigest           Verification = "digest"
	VerifiedBySignature        Verification = "signature"
	// LocalSource is a build of the user's own folder, for which there is nothing to check.
	LocalSource Verification = "local source"
	// NotVerified is a release that the user installed with the check skipped.
	NotVerified Verification = "skipped"
)
