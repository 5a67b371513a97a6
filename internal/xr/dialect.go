package xr

import "github.com/fnpipe/fnpipe/api/crossplane"

// Dialect is all the ways in which Crossplane's controller and fnpipe's differ.
// Each flag says what fnpipe's does, and then what Crossplane's does.
type Dialect struct {
	Finalizer string
	// Confines keeps what a namespaced XR reads to its namespace, and knows only fnpipe's
	// EnvironmentConfigs. Crossplane reads anything.
	Confines bool
	// ByIdentity deletes the objects that are not desired, last, unless they are held, and keeps
	// their references until they are gone. Crossplane goes by names in the pipeline, deletes
	// first, and loses sight of a resource that changes its kind.
	ByIdentity bool
	// Refuses fails a resource that cannot be the XR's, and a pass that desires one object
	// twice. "crossplane render" goes on, and its output is what users keep.
	Refuses bool
	// Connects gives an XR of any scope a connection Secret, among its references.
	// Crossplane has one only for a legacy XR.
	Connects bool
	// Waits keeps a deleted XR until its resources are gone. Crossplane lets it go at once.
	Waits bool
	// Stamps gives every condition the XR's generation, and lets a function's status replace a
	// stored condition. Crossplane keeps the stored one, and notes those that are for a claim.
	Stamps bool
	// Guards deletes by the cause, adopts only by marks or invitation, recovers lost references
	// and reports a rename that it does not make. Crossplane deletes and adopts at once.
	Guards bool
}

// The two dialects.
var (
	Own        = Dialect{Finalizer: "fnpipe.dev/composite", Confines: true, ByIdentity: true, Refuses: true, Connects: true, Waits: true, Stamps: true, Guards: true}
	Crossplane = Dialect{Finalizer: "composite.apiextensions.crossplane.io"}
)

// DialectOf returns the dialect of the controller that serves a Composition.
func DialectOf(composition *crossplane.Composition) Dialect {
	if composition.APIVersion == crossplane.OwnAPIVersion {
		return Own
	}
	return Crossplane
}
