package binary

import (
	"context"
	"errors"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
)

// ErrFolderNotAllowed refuses a step that names a folder, without a look at it.
var ErrFolderNotAllowed = errors.New("building and running a project's own program needs --allow-exec")

// Folder is the source of a function on this machine.
type Folder struct {
	Protocol function.Protocol
	// Build makes a program of the source as it is now.
	Build func(context.Context) (Command, error)
}

// Command starts a program that has been built.
type Command struct {
	// Args begin with the program's path. Env is added to the environment.
	Args, Env []string
	// Dir is the current folder if it is empty.
	Dir string
}

// folderOffers builds nothing until the function is wanted. The offer has no
// fingerprint, so none of its results is kept.
func (e *Executor) folderOffers(req executor.Request) ([]executor.Offer, error) {
	switch {
	case e.OpenFolder == nil || req.Function.IsScript():
		return nil, executor.Unconcerned("the step names source that it cannot build")
	case !e.AllowExec:
		return nil, ErrFolderNotAllowed
	}
	folder, err := e.OpenFolder(req)
	if err != nil {
		return nil, err
	}
	build := func(ctx context.Context) (executor.Offer, error) {
		c, err := folder.Build(ctx)
		if err != nil {
			return executor.Offer{}, err
		}
		return e.offer(program{path: c.Args[0], args: c.Args[1:], env: c.Env, dir: c.Dir}, folder.Protocol, req.Limits, nil), nil
	}
	offer := e.offer(program{path: req.Function.Folder}, folder.Protocol, req.Limits, nil)
	if offer.KRM != nil {
		offer.KRM = func(ctx context.Context) (function.KRM, error) {
			built, err := build(ctx)
			if err != nil {
				return nil, err
			}
			return built.KRM(ctx)
		}
	} else {
		offer.Composition = func(ctx context.Context) (function.Composition, error) {
			built, err := build(ctx)
			if err != nil {
				return nil, err
			}
			return built.Composition(ctx)
		}
	}
	return []executor.Offer{offer}, nil
}
