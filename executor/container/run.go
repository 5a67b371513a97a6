package container

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// Process runs the image as a KRM function, in a container of its own.
func (j job) Process(ctx context.Context, list *function.ResourceList) error {
	r := j.newRun(ctx, "--network="+j.network(), j.image.ID)
	defer r.release()
	return r.explain(process.CallKRM(r.cmd, r.start, list))
}

// run is one container, and the engine's client that is attached to it.
type run struct {
	job
	ctx              context.Context
	cmd              *exec.Cmd
	child            *confine.Child
	releaseContainer func()
}

// newRun prepares a container that is removed when ctx ends. args are further flags, the image and its arguments.
func (j job) newRun(ctx context.Context, args ...string) *run {
	r := &run{job: j, ctx: ctx}
	r.cmd, r.releaseContainer = j.engine.Command(ctx, slices.Concat(j.options(), args)...)
	return r
}

func (r *run) start() (err error) {
	if err = r.ctx.Err(); err == nil {
		r.child, err = confine.Start(r.cmd, confine.Policy{})
	}
	return err
}

// release follows the client's exit.
func (r *run) release() {
	r.releaseContainer()
	if r.child != nil {
		r.child.Release()
	}
}

// explain blames a kill on the memory limit, since a removed container cannot be asked.
func (r *run) explain(err error) error {
	if exit, ok := errors.AsType[*function.ExitError](err); ok && exit.Code == process.ExitKilled && r.limits.Memory > 0 && r.ctx.Err() == nil {
		return fmt.Errorf("%w (%w)", &function.OutOfMemoryError{Limit: r.limits.Memory}, err)
	}
	return err
}
