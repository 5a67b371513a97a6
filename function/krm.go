// Package function defines how a step names a function, and the two protocols
// by which one is called.
package function

import (
	"context"
	"fmt"

	"github.com/fnpipe/fnpipe/resource"
)

// KRM is a function that speaks the ResourceList protocol.
//
// Process edits the list in place, and may add, remove or reorder its items. It
// returns an error if the function failed, in which case only the list's
// Results and Stderr have meaning. It must be safe for concurrent use.
type KRM interface {
	Process(ctx context.Context, list *ResourceList) error
}

// KRMFunc adapts a Go function to [KRM].
type KRMFunc func(context.Context, *ResourceList) error

// Process calls f.
func (f KRMFunc) Process(ctx context.Context, list *ResourceList) error { return f(ctx, list) }

// ResourceList is the input and the output of a [KRM] function.
type ResourceList struct {
	Items []*resource.Resource
	// Config is the functionConfig, or nil. It shares no node with Items.
	Config *resource.Resource
	// Dir is the absolute path of the root package in a render, and otherwise empty.
	Dir string

	Results []Result
	// Stderr is what the function logged.
	Stderr string
	// Stdout is what a function outside the engine printed. Cached says that it did so in an earlier run.
	Stdout []byte
	Cached bool
}

// ExitError is the failure of a function that ran as a process.
type ExitError struct{ Code int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit code %d", e.Code) }
