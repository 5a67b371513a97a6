package engine

import (
	"context"
	"crypto/rand"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/fnpipe/fnpipe/internal/run/process"
)

// stopPatience is how long the engine's client has to notice that its container is gone.
const stopPatience = 10 * time.Second

// Run runs a container to its end, and removes it then or when ctx ends. args are
// the flags of "run", the image and its arguments. The streams may be nil.
func (e *Engine) Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, args ...string) error {
	cmd, release := e.Command(ctx, args...)
	defer release()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	err := cmd.Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Command returns the client that runs a container, not yet started. The container is
// removed when it or ctx ends. The caller calls release once the client is not running.
func (e *Engine) Command(ctx context.Context, args ...string) (cmd *exec.Cmd, release func()) {
	name, flags := newContainer()
	return e.client(ctx, name, slices.Concat([]string{"run"}, flags, args))
}

func newContainer() (name string, flags []string) {
	name = "fnpipe-" + strings.ToLower(rand.Text())
	return name, []string{"--rm", "--name=" + name, "--stop-signal=SIGKILL"}
}

// client returns the command that is attached to a container while that runs.
func (e *Engine) client(ctx context.Context, name string, args []string) (cmd *exec.Cmd, release func()) {
	remove := func() { e.Remove(ctx, name) }
	// Killing the client would leave the container running, so ctx ends the container instead.
	client, killClient := context.WithCancel(context.WithoutCancel(ctx))
	cmd = process.Command(client, e.Path, args...)
	released := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-released:
		case <-ctx.Done():
			defer time.AfterFunc(stopPatience, killClient).Stop()
			wait.Until(remove, 200*time.Millisecond, released) // the client may not have created it yet
		}
	})
	return cmd, func() {
		defer killClient()
		close(released)
		watching.Wait()
		if state := cmd.ProcessState; cmd.Process != nil && (state == nil || !state.Exited()) {
			remove()
		}
	}
}

// Remove removes a container if it is there, even after ctx has ended.
func (e *Engine) Remove(ctx context.Context, container string) {
	_, _ = e.Ask(context.WithoutCancel(ctx), "rm", "--force", "--volumes", container)
}
