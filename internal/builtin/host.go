package builtin

import (
	"context"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/module"
)

// Worker describes a builtin that runs in a worker process, and whose input can name modules.
type Worker struct {
	// Missing says why the worker cannot start on this machine, or returns nil.
	Missing func() error
	// With returns the builtin for a step's host.
	With func(Host) Definition
	// Fetch gets the modules that a step's input names.
	Fetch func(context.Context, Host, *function.Origin) ([]module.Fetched, error)
}

// Host is what a step's plan gives to a builtin that runs workers or fetches modules.
// Its zero value allows neither a fetch nor more than a worker's default memory.
type Host struct {
	// Memory is the step's resources.memory in bytes, or 0.
	Memory  int64
	Modules module.Store
	// Pin returns the version and digest that the lock has for a module, if any. It may be nil.
	Pin func(module.Address) (version, digest string, err error)
	// Refresh asks again what each tag that is not pinned stands for.
	Refresh bool
}
