package xr

import "time"

// The controller's defaults.
const (
	DefaultGrace        = time.Minute
	DefaultMaxResources = 1000
)

// Limits on the XRs that one XR may compose, at any remove.
const (
	MaxDepth  = 16
	MaxNested = 10_000
)

// Limits on settling.
const (
	MaxPasses = 200
	// MaxStalled is how many passes in a row may bring nothing new. A status climbs one XR in each.
	MaxStalled = MaxDepth + 4
)
