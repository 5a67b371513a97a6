// Package build is the contract for making a function's image. Each package below
// it is one way to do that.
package build

import (
	"context"
	"io"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/executor/oci"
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

// Versioned is a [Builder] whose images depend on more than the request, such as a
// compiler. A build is skipped only while that stays the same too.
type Versioned interface {
	// Version names those other inputs. It returns "" if it cannot, and then no build is skipped.
	// It is asked before every build, and the request has no WorkDir yet.
	Version(ctx context.Context, req Request) (string, error)
}

// The annotations by which an image's manifest names the image below it. A build is
// not skipped once that name has moved on from that digest.
const (
	BaseNameAnnotation   = "org.opencontainers.image.base.name"
	BaseDigestAnnotation = "org.opencontainers.image.base.digest"
)

// Request is one build.
type Request struct {
	Project *project.Project
	// Files are the project's paths, with slashes and in order, that may go into an image: see [project.Project.BuildFiles].
	Files []string
	// Platforms is never empty.
	Platforms []v1.Platform
	// Env is the project's buildEnvs, resolved, as NAME=VALUE.
	Env []string
	// Refresh says that dependencies are to be resolved again, and none taken from an earlier build.
	Refresh bool
	// Offline says that nothing may be fetched.
	Offline bool
	// Registry reaches base and builder images, and is never nil.
	Registry *oci.Registry
	// Created is the time that the image and its files bear.
	Created time.Time
	// WorkDir is an empty folder for the builder's own use.
	WorkDir string
	// Log takes the output of the tools that the builder runs.
	Log io.Writer
}
