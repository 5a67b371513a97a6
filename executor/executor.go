// Package executor is the contract between the planner and the places where a
// function can run. Each package below it is one such place.
package executor

import (
	"context"

	"github.com/fnpipe/fnpipe/function"
)

// Executor runs functions in one way. It is safe for concurrent use. If it
// holds processes or connections, it also implements io.Closer.
type Executor interface {
	// Name is what the plan and --executor call it. What it can do is in its offers.
	Name() string
	// Offers lists the releases of a function that it could run, whether or not
	// the request's tag admits them: that is the planner's to decide. It starts
	// nothing and sees no package. An error says why it declines.
	Offers(ctx context.Context, req Request) ([]Offer, error)
}

// Local is an [Executor] that makes its offers without running a program or calling a cluster.
type Local interface {
	Executor
	// Folders are where it writes files of its own.
	Folders() []string
}

// Request is all that an executor learns of a step.
type Request struct {
	Function function.Reference
	// Protocol is that of the pipeline. A composition step can also use a KRM function.
	Protocol function.Protocol
	Limits   function.Limits
	// Env has variables, as NAME=VALUE, for an offer with [Offer.SetsEnv].
	Env []string
	// Pin is the release that the lock demands, or nil.
	Pin *Release
	// ModulePin returns what the lock has for a [Module], which may be nothing. It fails if
	// the lock must have something, and may be nil.
	ModulePin func(name, tag string) (Release, error)
	// Network permits asking a registry which releases there are.
	Network bool
	// Exact asks for each offer's digests, even if it takes the network to learn them.
	Exact bool
	// LastResort asks also for what was held back with [ErrLastResort].
	LastResort bool
}

// Release identifies one build of a function.
type Release struct {
	// Version is an exact version where one is known, and otherwise a literal tag.
	Version string
	// Digests is keyed by what was hashed: [ImageDigest], [ModuleDigest], or for a
	// prebuilt binary its platform, such as "linux/amd64".
	Digests map[string]string
}

// Keys of [Release.Digests].
const (
	// ImageDigest is that of an image's index or, if it has none, its manifest.
	ImageDigest = "image"
	// ModuleDigest is the go.sum hash of a Go module.
	ModuleDigest = "module"
)

// Module is source code that a step's input names, such as a KCL package.
type Module struct {
	// Name has a scheme, as in oci://ghcr.io/kcl-lang/k8s.
	Name, Tag string
	Release
}

// Offer is one release that an executor can run.
type Offer struct {
	Release
	// Aliases are tags, such as "latest", that the release serves besides its version.
	Aliases []string
	// Origin says where it comes from: an image, a path, an address.
	Origin string
	// Source is what "fnpipe install" would need to get it again, if anything.
	Source string
	// StandIn, unless it is empty, says why this builtin is not known to be what the step names, but only the nearest thing.
	StandIn string
	// Caveat, which may be nil, returns what the user must be warned of if it is chosen, or "". It may read files.
	Caveat func() string
	// NeedsNetwork is set if running it would use the network, say to pull it.
	NeedsNetwork bool

	// Capacity is the most memory and CPU that it can give. Zero is no known bound.
	Capacity function.Limits
	// EnforcesMemory and EnforcesCPU say whether it holds a function to the step's limits.
	EnforcesMemory, EnforcesCPU bool
	// SetsEnv says that the function gets [Request.Env], and the variables and mounts that its executor was given.
	SetsEnv bool
	// Contained says that the function can change nothing on this machine but what was mounted for it.
	Contained bool
	// Remote says that the function runs in a process that is neither this one nor its child, and has limits of its own.
	Remote bool
	// IgnoresTag says that a composition function never reads its request's tag, which then need not be computed.
	IgnoresTag bool
	// Deterministic says that the function is known to use neither the clock nor random numbers.
	Deterministic bool

	// Fingerprint names the program that would run, and its terms. It is nil if the function can learn
	// more than its input, the time and random numbers. It fetches and verifies as KRM would.
	Fingerprint func(context.Context) (string, error)
	// Modules fetches those that a step's input names. It is nil if the function fetches its own.
	Modules func(context.Context, *function.Origin) ([]Module, error)

	// Exactly one of these is set. It prepares the function for calls, which may
	// pull an image or start a process. The context bounds only the preparing.
	KRM         func(context.Context) (function.KRM, error)
	Composition func(context.Context) (function.Composition, error)
}

// Protocol returns the protocol that the offered function speaks.
func (o Offer) Protocol() function.Protocol {
	if o.KRM != nil {
		return function.ProtocolKRM
	}
	return function.ProtocolComposition
}
