// Package module names source code that a step's input fetches, such as a KCL package.
// It links no client, so that builtins can import it. Package modulecache does the fetching.
package module

import (
	"context"
	"strings"
)

// The ways in which a name starts. Any other name is the URL of one file.
const (
	OCI = "oci://"
	Git = "git::"
)

// FileName is what the one file of a URL is called in its folder.
const FileName = "main.k"

// Address is a module as a step asks for it. It holds no password.
type Address struct {
	// Name is oci://REPOSITORY, git::URL, or the http or https URL of a file.
	Name string
	// Tag is a tag, digest, branch or commit. Without one, the newest version or the default branch is meant.
	Tag string
}

func (a Address) String() string {
	switch {
	case a.Tag == "":
		return a.Name
	case strings.HasPrefix(a.Name, Git):
		return a.Name + "?ref=" + a.Tag
	case strings.Contains(a.Tag, ":"):
		return a.Name + "@" + a.Tag
	default:
		return a.Name + ":" + a.Tag
	}
}

// DigestKind says what a module's digest is of, as a lock has it.
func (a Address) DigestKind() string {
	switch {
	case strings.HasPrefix(a.Name, OCI):
		return "image"
	case strings.HasPrefix(a.Name, Git):
		return "commit"
	default:
		return "file"
	}
}

// Login is for the host of a module's name, and never for a mirror.
type Login struct{ Username, Password string }

// Request asks for a module.
type Request struct {
	Address
	// Login may be empty, which leaves the user's own.
	Login Login
	// Digest, if it is set, is the only content that will do.
	Digest string
	// Explicit says that the user asked for the fetch, as with "fnpipe install", which allows the network.
	Explicit bool
	// Refresh asks again what the tag stands for.
	Refresh bool
}

// Fetched is a module on this machine.
type Fetched struct {
	Address
	// Version is the tag that an address without one stood for, if that is known.
	Version, Digest string
	// Dir never changes.
	Dir string
}

// Store has modules, or gets them. It is safe for concurrent use.
type Store interface {
	Fetch(ctx context.Context, req Request) (Fetched, error)
}
