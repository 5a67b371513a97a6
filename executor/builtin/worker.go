package builtin

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	definition "github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/isolated"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/run/worker"
)

// Init must be called first in the main of a program that sets [Executor.Isolate]. Each worker
// is a new process of that same program, in which Init does the work and never returns.
func Init() {
	if len(os.Args) != 2 || os.Args[1] != isolated.Argument {
		return
	}
	if isolated.Serve(os.Stdin, os.Stdout, definitions(), func() { os.Exit(0) }) != nil {
		os.Exit(1) // the parent has gone, so there is nobody to tell
	}
	os.Exit(0)
}

// isolated returns the definition to run for a builtin that interprets a user's program.
func (r request) isolated(d definition.Definition, offer *executor.Offer) definition.Definition {
	if !r.isolate || !worker.EnforcesMemory {
		return isolated.Watched(d, limit.CallMemory)
	}
	limitByWorker(offer)
	return isolated.InWorker(d, r.Limits.Memory)
}

func limitByWorker(offer *executor.Offer) {
	offer.EnforcesMemory = worker.EnforcesMemory
	offer.Capacity.Memory = cmp.Or(worker.Shared().MostMemory(), offer.Capacity.Memory)
}

// withWorker completes the offer of a builtin that runs in a worker, and returns the definition to run.
func (r request) withWorker(d definition.Definition, offer *executor.Offer) definition.Definition {
	host := definition.Host{Memory: r.Limits.Memory, Modules: r.modules, Refresh: r.Exact, Pin: r.pin}
	limitByWorker(offer)
	offer.Modules = func(ctx context.Context, origin *function.Origin) ([]executor.Module, error) {
		fetched, err := d.Worker.Fetch(ctx, host, origin)
		modules := make([]executor.Module, len(fetched))
		for i, f := range fetched {
			release := executor.Release{Version: f.Version, Digests: map[string]string{f.DigestKind(): f.Digest}}
			modules[i] = executor.Module{Name: f.Name, Tag: f.Tag, Release: release}
		}
		return modules, err
	}
	return d.Worker.With(host)
}

func (r request) pin(address module.Address) (version, digest string, err error) {
	var pinned executor.Release
	if r.ModulePin != nil {
		pinned, err = r.ModulePin(address.Name, address.Tag)
	}
	if err != nil {
		return "", "", fmt.Errorf("cannot get %s: %w", address, err)
	}
	return pinned.Version, pinned.Digests[address.DigestKind()], nil
}
