//go:build e2e

package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/clusterimage"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// The functions' namespace enforces the restricted level, so every pod in these tests passes it.
func TestAPodRunsByDigestWithNoTokenAndIsReused(t *testing.T) {
	t.Parallel()
	c, image := connect(t, forwarded(t, shared)), push(t, "plain:v1.0.0", "krm", "$(PATH)", "two$$")
	first := e2e.Must(c.krm(t.Context(), "plain:v1.0.0", "mark: one"))(t)
	e2e.WantText(t, first.Stderr, "args=$(PATH),two$$ ", "token=false")

	_, digest, _ := strings.Cut(image, "@")
	large := strings.Repeat("x", 9<<20)
	second := e2e.Must(c.krm(t.Context(), "plain@"+digest, "mark: "+large))(t)
	if markOf(first) != "one" || markOf(second) != large || logged(first, "host") != logged(second, "host") {
		t.Errorf("got %.20q from %q, then %.20q from %q", markOf(first), first.Stderr, markOf(second), second.Stderr)
	}
	e2e.WantText(t, functionPods(t, shared, "plain")[0].Spec.Containers[0].Image, "plain@"+digest)

	failed, err := c.krm(t.Context(), "plain:v1.0.0", "fail: no good")
	if exit, ok := errors.AsType[*function.ExitError](err); !ok || exit.Code != 7 || failed.Results[0].Message != "no good" || failed.Stderr == "" {
		t.Errorf("got %v, %v and %q; want the exit code, the results and the log", err, failed.Results, failed.Stderr)
	}

	moved := push(t, "plain:v1.0.0", "krm", "moved")
	e2e.Eventually(t, func() error {
		offer, err := c.offer(t.Context(), "plain:v1.0.0", function.ProtocolKRM)
		if err == nil && !strings.HasSuffix(moved, offer.Digests["image"]) {
			err = errors.New("the tag still has its old digest")
		}
		return err
	})
}

func TestACompositionFunctionsFailuresAreItsOwn(t *testing.T) {
	t.Parallel()
	c, image := connect(t, forwarded(t, shared)), push(t, "echo:v1.0.0", "composition")
	_, err := c.compose(t.Context(), image, map[string]any{"fail": "not today"})
	e2e.WantText(t, err, "FailedPrecondition", "not today")
	_, err = c.compose(t.Context(), image, map[string]any{"crash": "famous last words"})
	e2e.WantText(t, err, "exited with code 1", "famous last words")
	awaitPods(t, shared, "echo", 0)
}

func TestRunningOutOfMemoryIsNamed(t *testing.T) {
	t.Parallel()
	c := connect(t, forwarded(t, shared))
	c.limits.Memory = 64 << 20
	push(t, "glutton:krm", "krm")
	push(t, "glutton:composition", "composition")
	_, krmErr := c.krm(t.Context(), "glutton:krm", "eat: '512'")
	_, compositionErr := c.compose(t.Context(), "glutton:composition", map[string]any{"eat": "512"})
	for _, err := range []error{krmErr, compositionErr} {
		if oom, ok := errors.AsType[*function.OutOfMemoryError](err); !ok || oom.Limit != c.limits.Memory {
			t.Errorf("got %v, want an OutOfMemoryError", err)
		}
	}
}

func TestAnImageThatCannotRunIsNamed(t *testing.T) {
	t.Parallel()
	c := connect(t, forwarded(t, shared))
	_, err := c.krm(t.Context(), "absent:v1.0.0", "")
	e2e.WantText(t, err, "absent:v1.0.0", "does not have it")
	_, err = c.krm(t.Context(), "127.0.0.1:1/elsewhere:v1", "")
	e2e.WantText(t, err, "--allow-registry")

	// The runner reads only the manifest and the config, so it is the node that finds this layer is no archive.
	garbage := func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(strings.Repeat("garbage ", 200))), nil
	}
	broken := e2e.Must(mutate.AppendLayers(
		e2e.Must(clusterimage.New(testfn, v1.Platform{OS: "linux", Architecture: runtime.GOARCH}, "krm"))(t),
		e2e.Must(tarball.LayerFromOpener(garbage, tarball.WithMediaType(types.OCILayer)))(t)))(t)
	e2e.Must(clusterimage.Push(t.Context(), &registry.Client{PlainHTTP: []string{shared.Registry}}, prefix+"/broken:v1", broken))(t)
	_, err = c.krm(t.Context(), "broken:v1", "")
	e2e.WantText(t, err, "cannot start", "ImagePull", "/broken@sha256:")
	awaitPods(t, shared, "broken", 0)
}

func TestAColdStartOutlivesItsCallerAndThePodThenExpires(t *testing.T) {
	t.Parallel()
	c := connect(t, forwarded(t, shared))
	push(t, "left:v1", "krm")
	ctx, leave := context.WithCancel(t.Context())
	var waiters sync.WaitGroup
	for range 5 {
		waiters.Go(func() { _, _ = c.krm(ctx, "left:v1", "sleep: 1m") })
	}
	e2e.Eventually(t, func() error {
		if len(functionPods(t, shared, "left")) == 0 {
			return errors.New("no pod yet")
		}
		return nil
	})
	started := functionPods(t, shared, "left")
	leave()
	waiters.Wait()
	if host := logged(e2e.Must(c.krm(t.Context(), "left:v1", ""))(t), "host"); len(started) == 1 && host != started[0].Name {
		t.Errorf("the call ran in %s, not in %s", host, started[0].Name)
	}
	configure(t, "left", "left", "podExecutor: {timeToLive: 1s}")
	awaitPods(t, shared, "left", 0)
}

func TestAFullQueueTurnsCallersAway(t *testing.T) {
	t.Parallel()
	c := connect(t, forwarded(t, shared))
	push(t, "slow:v1", "krm")
	configure(t, "slow", "slow", "podExecutor: {maxParallelExecutions: 1}")
	awaitStatus(t, "slow", "1", "")
	c.limits.MilliCPU = 100 // so one call at a time

	ctx, leave := context.WithTimeout(t.Context(), e2e.Patience)
	defer leave()
	const excess = 5
	var refused atomic.Int32
	var callers sync.WaitGroup
	for range queueLength + 1 + excess {
		callers.Go(func() {
			if _, err := c.krm(ctx, "slow:v1", "sleep: 4m"); errors.Is(err, remote.ErrOverloaded) {
				refused.Add(1)
			} else if ctx.Err() == nil {
				t.Errorf("got %v", err)
			}
		})
	}
	e2e.Eventually(t, func() error {
		if refused.Load() < excess || len(functionPods(t, shared, "slow")) != 1 {
			return fmt.Errorf("%d callers were refused, and there are %d pods", refused.Load(), len(functionPods(t, shared, "slow")))
		}
		return nil
	})
	leave()
	if callers.Wait(); refused.Load() > excess+1 {
		t.Errorf("%d callers were refused, so the queue is shorter than it should be", refused.Load())
	}
}
