package sandbox

import (
	"context"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/internal/imageoffer"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/capacity"
	"github.com/fnpipe/fnpipe/internal/run/confine"
)

// Folder is a project on this machine, whose image needs no registry.
type Folder struct {
	Protocol function.Protocol
	// Build returns the image of the source as it is now, and the variables that the project gives it.
	Build func(context.Context) (image v1.Image, env []string, err error)
}

// folderOffers builds nothing until the function is wanted. The offer has no
// fingerprint, so none of its results is kept.
func (e *Executor) folderOffers(req executor.Request) ([]executor.Offer, error) {
	folder, err := e.OpenFolder(req)
	if err != nil {
		return nil, err
	}
	isolation, err := e.prepare()
	if err != nil {
		return nil, executor.Unavailable(err)
	}
	open := func(ctx context.Context) (job, error) {
		j, err := e.buildJob(ctx, folder, req)
		if j.isolation = isolation; err == nil && isolation.noNamespaces != nil {
			if err = j.checkStatic(); err != nil {
				err = fmt.Errorf("%w, so the sandbox runs only static binaries, and %w", isolation.noNamespaces, err)
			}
		}
		return j, err
	}
	offer := executor.Offer{Origin: "the image of " + req.Function.Folder, SetsEnv: true, Capacity: capacity.For(req.Limits)}
	offer.EnforcesMemory, offer.EnforcesCPU = confine.Enforces(req.Limits)
	if folder.Protocol == function.ProtocolKRM {
		offer.KRM = func(ctx context.Context) (function.KRM, error) { return open(ctx) }
	} else {
		offer.Composition = e.serving(req, open)
	}
	return []executor.Offer{offer}, nil
}

// buildJob unpacks the folder's image into the cache, where it has no name.
func (e *Executor) buildJob(ctx context.Context, folder Folder, req executor.Request) (job, error) {
	image, env, err := folder.Build(ctx)
	if err != nil {
		return job{}, err
	}
	digest, err := image.Digest()
	if err == nil {
		err = e.finder.Cache.Add(ctx, digest.String(), image, func(_, _ int64) {})
	}
	if err != nil {
		return job{}, fmt.Errorf("cannot unpack the image of %s: %w", req.Function, err)
	}
	unpacked, err := e.hold(imageoffer.Image{Repository: req.Function.String(), Digest: digest.String(), ID: digest.String()})
	return job{image: unpacked, access: e.Access.WithEnv(slices.Concat(env, req.Env)), limits: req.Limits, spare: &e.spare}, err
}
