package engine

import (
	"context"
	"crypto/rand"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/fnpipe/fnpipe/internal/run/process"
)

// stopPatience is how long the engine's client has to notice that its container is gone.
const stopPatience = 10 * time.Second

// Run runs a container to its end, and removes it then or when ctx ends. args are
// the flags of "run", the image and its arguments. The streams may be nil.
func (e *Engine) Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, args ...string) error {
	name := "fnpipe-" + strings.ToLower(rand.Text())
	client, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	cmd := process.Command(client, e.Path, append([]string{"run", "--rm", "--name=" + name, "--stop-signal=SIGKILL"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	ended, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		e.Watch(ctx, name, ended, abandon)
	}()
	err := cmd.Wait()
	close(ended)
	<-watched
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Watch stops a container when ctx ends, and returns once its client has ended.
// It removes the container, as killing the client would leave that running, and
// tries again, since the client may not have created it yet. abandon kills the client.
func (e *Engine) Watch(ctx context.Context, container string, ended <-chan struct{}, abandon func()) {
	select {
	case <-ended:
		return
	case <-ctx.Done():
	}
	defer time.AfterFunc(stopPatience, abandon).Stop()
	e.Remove(ctx, container) // even if the same signal has just ended the client
	wait.Until(func() { e.Remove(ctx, container) }, 200*time.Millisecond, ended)
}

// Remove removes a container if it is there, even after ctx has ended.
func (e *Engine) Remove(ctx context.Context, container string) {
	_, _ = e.Ask(context.WithoutCancel(ctx), "rm", "--force", "--volumes", container)
}
