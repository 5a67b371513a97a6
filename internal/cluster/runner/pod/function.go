package pod

import (
	"context"
	"errors"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/metadata"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/cluster/wrapper"
	"github.com/fnpipe/fnpipe/internal/run/pool"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// maxAttempts is how many pods one call may lose.
const maxAttempts = 5

// Function is an image that runs in whichever pod is free.
type Function struct {
	executor *Executor
	workload workload
}

// Call gives a KRM function its input as it is. The output and the log have meaning even with an error.
func (f *Function) Call(ctx context.Context, input []byte) (outcome wrapper.Outcome, err error) {
	err = f.withPod(ctx, func(ctx context.Context, i *instance) (transportFailed bool, err error) {
		outcome, err = wrapper.CallKRM(ctx, i.krm, input)
		return err != nil, err
	})
	switch {
	case outcome.OutOfMemory:
		err = &function.OutOfMemoryError{Limit: f.workload.Memory}
	case outcome.Fault != "":
		err = errors.New(outcome.Fault)
	}
	return outcome, err
}

// Process calls a KRM function.
func (f *Function) Process(ctx context.Context, list *function.ResourceList) error {
	outcome, err := f.Call(ctx, list.Marshal())
	list.Stderr = string(outcome.Log)
	if err != nil {
		return err
	}
	return list.Unmarshal(outcome.Output, outcome.Log, outcome.ExitCode)
}

// RunFunction calls a composition function.
func (f *Function) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (rsp *fnv1.RunFunctionResponse, err error) {
	err = f.withPod(ctx, func(ctx context.Context, i *instance) (transportFailed bool, err error) {
		if parent := tracing.Parent(ctx); parent != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, tracing.Header, parent)
		}
		rsp, err = i.composition.RunFunction(ctx, req)
		return errors.Is(err, xfnrpc.ErrConnectionLost) || err != nil && ctx.Err() != nil, err
	})
	return rsp, err
}

type call func(context.Context, *instance) (transportFailed bool, err error)

// withPod repeats a call whose pod was lost, and nothing else.
func (f *Function) withPod(ctx context.Context, call call) (err error) {
	for losses := 0; losses < maxAttempts; {
		switch err = f.attempt(ctx, call); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, ErrLost):
			losses++
			retries.Inc()
		case errors.Is(err, pool.ErrFull):
			return fmt.Errorf("every pod for %s is busy, and %w; try later, or raise maxParallelExecutions", f.workload.Repository, err)
		case !errors.Is(err, pool.ErrRetired):
			return err
		}
	}
	return fmt.Errorf("gave up after %d attempts: %w", maxAttempts, err)
}

func (f *Function) attempt(ctx context.Context, call call) error {
	g, err := f.executor.groupOf(f.workload)
	if err != nil {
		return err
	}
	_, waited := tracing.Start(ctx, tracing.Internal, "wait for a pod", "container.image.name", f.workload.Repository)
	i, release, err := g.Acquire(ctx)
	waited(err)
	if err != nil {
		return err
	}
	defer release()

	// A pod that is gone may never close its connections.
	whileItExists, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(i.exists, cancel)()
	transportFailed, err := call(whileItExists, i)
	if transportFailed && ctx.Err() == nil {
		return i.explain(ctx, err)
	}
	return err
}

// groupOf draws under the lock, so no group is ever made from inputs that have been replaced.
func (e *Executor) groupOf(w workload) (*group, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	b, err := e.draw(e.inputs, w)
	if err != nil {
		return nil, err
	}
	return e.groupFor(b), nil
}
