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
	// Package is a Crossplane package, of which only [PackageFile] is kept.
	Package = "xpkg://"
)

// FileName is what the one file of a URL is called in its folder.
const FileName = "main.k"

// PackageFile has a Crossplane package's manifests.
const PackageFile = "package.yaml"

// IsRange tells a range of versions, such as ">=v1.2.0", from a tag.
func IsRange(tag string) bool { return strings.ContainsAny(tag, "<>=~^*|, ") }

// Address is a module as a step asks for it. It holds no password.
type Address struct {
	// Name is oci://REPOSITORY, xpkg://REPOSITORY, git::URL, or the http or https URL of a file.
	Name string
	// Tag is a tag, digest, branch or commit, or a package's range of versions.
	// Without one, the newest version or the default branch is meant.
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

// Repository returns that of a module which is in a registry.
func (a Address) Repository() (repository string, inRegistry bool) {
	if repository, inRegistry = strings.CutPrefix(a.Name, OCI); inRegistry {
		return repository, true
	}
	return strings.CutPrefix(a.Name, Package)
}

// DigestKind says what a module's digest is of, as a lock has it.
func (a Address) DigestKind() string {
	switch _, inRegistry := a.Repository(); {
	case inRegistry:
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
