package container

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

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
	ctx     context.Context
	name    string
	cmd     *exec.Cmd
	child   *confine.Child
	abandon context.CancelFunc
	// ended is closed once the client has exited, and watched once watch has returned.
	ended, watched chan struct{}
}

// newRun prepares a container that is removed when ctx ends. args are further flags, the image and its arguments.
func (j job) newRun(ctx context.Context, args ...string) *run {
	r := &run{job: j, ctx: ctx, name: "fnpipe-" + strings.ToLower(rand.Text()), ended: make(chan struct{}), watched: make(chan struct{})}
	var client context.Context
	client, r.abandon = context.WithCancel(context.WithoutCancel(ctx))
	r.cmd = process.Command(client, j.engine.Path, slices.Concat([]string{"run", "--name=" + r.name}, j.options(), args)...)
	return r
}

func (r *run) start() (err error) {
	if err = r.ctx.Err(); err == nil {
		r.child, err = confine.Start(r.cmd, confine.Policy{})
	}
	if err == nil {
		go r.watch()
	}
	return err
}

func (r *run) watch() {
	defer close(r.watched)
	r.engine.Watch(r.ctx, r.name, r.ended, r.abandon)
}

// release follows the client's exit.
func (r *run) release() {
	defer r.abandon()
	close(r.ended)
	if r.child == nil {
		return
	}
	<-r.watched
	r.child.Release()
	if state := r.cmd.ProcessState; state == nil || !state.Exited() {
		r.engine.Remove(r.ctx, r.name)
	}
}

// explain blames a kill on the memory limit, since a removed container cannot be asked.
func (r *run) explain(err error) error {
	if exit, ok := errors.AsType[*function.ExitError](err); ok && exit.Code == process.ExitKilled && r.limits.Memory > 0 && r.ctx.Err() == nil {
		return fmt.Errorf("%w (%w)", &function.OutOfMemoryError{Limit: r.limits.Memory}, err)
	}
	return err
}
