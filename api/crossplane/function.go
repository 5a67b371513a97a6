package crossplane

// Function gives a name to a function's package.
type Function struct {
	Metadata Metadata     `json:"metadata"`
	Spec     FunctionSpec `json:"spec"`
}

// FunctionSpec is the spec of a [Function].
type FunctionSpec struct {
	// Package is an OCI image.
	Package string `json:"package"`
	// Version and Folder are no fields of a manifest. Version is a version
	// or a range in place of the image's tag. Folder has the function's source; Package
	// is then the ID of the builtin that runs it, or empty if it is a program.
	Version string `json:"-"`
	Folder  string `json:"-"`
}

// DefaultRegistry is the host of a package that names none.
const DefaultRegistry = "xpkg.crossplane.io"

// Annotations of a Function that "crossplane render" reads.
const (
	// RuntimeAnnotation is [RuntimeDocker] or [RuntimeDevelopment].
	RuntimeAnnotation = "render.crossplane.io/runtime"
	// TargetAnnotation is where a function in development listens.
	TargetAnnotation = "render.crossplane.io/runtime-development-target"
	// ImageAnnotation replaces the package.
	ImageAnnotation = "render.crossplane.io/runtime-docker-image"
	// EnvAnnotation sets variables in the function's container.
	EnvAnnotation = "render.crossplane.io/runtime-docker-env"
)

// Values of [RuntimeAnnotation], and the default of [TargetAnnotation].
const (
	RuntimeDocker      = "Docker"
	RuntimeDevelopment = "Development"
	DefaultTarget      = "localhost:9443"
)

// Annotations of a Function that are fnpipe's own.
const (
	// ExecAnnotation is a command line to run in place of the package.
	ExecAnnotation = "fnpipe.dev/exec"
	// FolderAnnotation is the folder of a project to build and run in place of the package, relative to the manifest.
	FolderAnnotation = "fnpipe.dev/folder"
	// ProtocolAnnotation is "krm" for a KRM function.
	ProtocolAnnotation = "fnpipe.dev/protocol"
	MemoryAnnotation   = "fnpipe.dev/memory"
	CPUAnnotation      = "fnpipe.dev/cpu"
	TimeoutAnnotation  = "fnpipe.dev/timeout"
	PreferAnnotation   = "fnpipe.dev/prefer"
)
