// Package builtin describes the functions that are compiled into fnpipe. Each
// lives in a package of its own below this one and exports a [Definition].
package builtin

import (
	"strings"

	"golang.org/x/mod/semver"

	"github.com/fnpipe/fnpipe/function"
)

// Definition says which published releases a builtin stands in for.
type Definition struct {
	// ID is the last element of the function's image name.
	ID string
	// Releases lists the matched versions, oldest first. The last one serves "latest" and "unstable".
	Releases []Release
	// IgnoresTag spares a composition function that never reads its request's tag the cost of computing it.
	IgnoresTag bool

	// Interprets is set if it runs a user's program, which may take any amount of memory.
	Interprets bool

	// Prefixes, unless it is empty, has the only places where its image is published, in place of its protocol's catalog.
	Prefixes []string
	// Worker is set if it runs in another process.
	Worker *Worker

	// Validates is set if it is the executor's validator of resources, which supplies its KRM.
	Validates bool

	// Otherwise exactly one constructor is set. It is called once for each step.
	KRM         func(Release) function.KRM
	Composition func(Release) function.Composition
}

// Release is an exact version such as "v0.4.1".
type Release string

// AtLeast reports whether r is the given release or a later one.
func (r Release) AtLeast(other Release) bool {
	return semver.Compare("v"+strings.TrimPrefix(string(r), "v"), "v"+strings.TrimPrefix(string(other), "v")) >= 0
}
