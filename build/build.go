// Package build is the contract for making a function's image. Each package below
// it is one way to do that.
package build

import (
	"context"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/project"
)

// Builder makes images from a project's source.
type Builder interface {
	// Name is what --builder and func.yaml call it.
	Name() string
	// Build returns one image for each of the request's platforms, in their order.
	// The images can be read until the request's WorkDir is removed.
	Build(ctx context.Context, req Request) ([]v1.Image, error)
}

// Request is one build.
type Request struct {
	Project *project.Project
	// Files are the project's paths, with slashes and in order, that .funcignore leaves.
	Files []string
	// Platforms is never empty.
	Platforms []v1.Platform
	// Env is the project's buildEnvs, resolved, as NAME=VALUE.
	Env []string
	// WorkDir is an empty folder for the builder's own use.
	WorkDir string
	// Log takes the output of the tools that the builder runs.
	Log io.Writer
}
