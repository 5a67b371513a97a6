// Package container is the executor that runs OCI images in docker, podman or nerdctl.
package container

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/internal/imageoffer"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/engine"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
	"github.com/fnpipe/fnpipe/internal/run/relay"
)

// Init does nothing.
//
// Deprecated: the executor needs no such call.
func Init() {}

// Executor drives a container engine's command line. Its zero value is ready for use.
type Executor struct {
	// Engine is "docker", "podman" or "nerdctl". If it is empty, the first of them that works is used.
	Engine string
	Images oci.Images
	Access oci.Access

	mu      sync.Mutex
	found   bool
	absent  error
	engine  *driver
	finder  *imageoffer.Finder
	servers fnserver.Pool
}

// Name returns "container".
func (*Executor) Name() string { return "container" }

// Offers offers the best release of the step's image.
func (e *Executor) Offers(ctx context.Context, req executor.Request) ([]executor.Offer, error) {
	if !imageoffer.NamesImage(req) {
		return nil, imageoffer.ErrNoImage
	}
	if err := e.prepare(ctx); err != nil {
		return nil, executor.Unavailable(err)
	}
	if req.Protocol == function.ProtocolComposition && !e.Access.Network && !relay.Supports(runtime.GOARCH) {
		return nil, fmt.Errorf("on %s it can reach a composition function only with --allow-network", runtime.GOARCH)
	}
	image, err := e.finder.Best(ctx, req)
	if image.ID == "" { // an engine that has found the image works
		if _, broken := e.engine.abilities(ctx); broken != nil {
			return nil, executor.Unavailable(broken)
		}
	}
	if err != nil {
		return nil, err
	}
	offer := e.finder.Offer(image)
	offer.Origin += " (in " + e.engine.Name + ")"
	var limits function.Limits
	if req.Limits.Memory > 0 || req.Limits.MilliCPU > 0 {
		can, _ := e.engine.abilities(ctx) // if it cannot say, it is not relied on
		offer.Capacity, offer.EnforcesMemory, offer.EnforcesCPU = can.capacity, can.memory, can.cpu
		limits = can.enforceable(req.Limits)
	}
	open := func(ctx context.Context) (job, error) {
		image, err := e.finder.Fetch(ctx, image)
		if err != nil {
			return job{}, err
		}
		config, err := e.engine.inspect(ctx, image.ID)
		return job{e.engine, config, e.Access.WithEnv(req.Env), limits}, err
	}
	if req.Protocol == function.ProtocolKRM {
		offer.KRM = func(ctx context.Context) (function.KRM, error) { return open(ctx) }
		offer.Fingerprint = imageoffer.Fingerprint(req, e.Access, func(ctx context.Context) (string, error) {
			image, err := e.finder.Fetch(ctx, image)
			return e.engine.Name + " " + image.ID, err
		})
	} else {
		offer.Composition = func(ctx context.Context) (function.Composition, error) {
			j, err := open(ctx)
			if err != nil {
				return nil, err
			}
			return e.servers.Open(ctx, fmt.Sprintf("%s %v %q", j.image.ID, limits, req.Env), j.serve)
		}
	}
	return []executor.Offer{offer}, nil
}

func (e *Executor) prepare(ctx context.Context) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.found {
		e.engine = &driver{}
		e.engine.Engine, e.absent = engine.Find(ctx, e.Engine)
		e.finder = imageoffer.NewFinder(e.Images)
		e.finder.Store = store{e.engine, e.finder.Registry, e.finder.Progress}
		e.found = ctx.Err() == nil
	}
	return e.absent
}

// Close stops and removes the containers of composition functions.
func (e *Executor) Close() error { return e.servers.Close() }
