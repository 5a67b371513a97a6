// Package toolchain turns a function's source into a program, with the language's
// own tools on this machine. Running on the host and the host builder share it.
package toolchain

import (
	"context"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// Source is a project to work on.
type Source struct {
	// Dir is the project's folder, which a toolchain writes to only under .func.
	Dir  string
	File *funcyaml.File
	// WorkDir, unless it is empty, is an absolute path that is written to in place of .func.
	WorkDir string
	// Outside identifies the content of the dependencies that lie outside Dir, if there are any.
	Outside string
	// Files are the paths, with slashes and in order, that .funcignore leaves.
	Files []string
	// Env is added to the tools' environment, as NAME=VALUE.
	Env []string
	// Refresh makes the tools ask again for the newest releases that the manifests allow. See [Forget].
	Refresh bool
	// Offline keeps the tools from fetching. What was fetched before stays good.
	Offline bool
	// Log takes the tools' output.
	Log io.Writer
}

// offline has the variables that keep the tools off the network.
var offline = []string{"GOPROXY=off", "GONOPROXY=none", "PIP_NO_INDEX=1", "npm_config_offline=true", "CARGO_NET_OFFLINE=true", "MAVEN_ARGS=--offline"}

// Toolchain is one language's way from source to a program.
type Toolchain interface {
	// Host builds the function for this machine. A server will listen on address,
	// as HOST:PORT, and on nothing else. A KRM function needs none.
	Host(ctx context.Context, source Source, address string) (*Command, error)
	// Assemble builds what an image needs. The same source gives the same bytes. It
	// refuses a platform that it cannot build for, and says why.
	Assemble(ctx context.Context, source Source, platform v1.Platform) (*Program, error)
	// Stage copies the source to an empty folder, and adds what a buildpack or an
	// s2i image needs to build and start it. It returns that builder's variables.
	Stage(ctx context.Context, source Source, dir string) (env []string, err error)
	// Version quickly tells what decides Assemble's result besides the source, such as
	// the tools' versions. It is empty if that cannot be told.
	Version(ctx context.Context, source Source) (string, error)
}

// Command starts a function on this machine.
type Command struct {
	// Args begin with the program's path.
	Args []string
	// Env is added to the environment.
	Env []string
	Dir string
}

// Program is the content and configuration of a function's image.
type Program struct {
	// Base is the default base image, or empty if the program needs none.
	Base string
	// Dependencies change less often than Code, and may be empty.
	Dependencies, Code []Tree
	Entrypoint, Env    []string
	WorkingDir         string
}

// Tree is a file or folder on this machine, and its absolute path in an image.
type Tree struct{ From, To string }
