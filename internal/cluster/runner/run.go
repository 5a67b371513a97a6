package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/cluster/wrapper"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/internal/run/krmtext"
	"github.com/fnpipe/fnpipe/internal/run/pool"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/plan"
)

// verbatimKRM is a KRM function that takes text, which then need not be parsed on the way.
type verbatimKRM interface {
	Call(ctx context.Context, input []byte) (wrapper.Outcome, error)
}

// Run calls a function. That function's failure is in the response.
func (e *Engine) Run(ctx context.Context, req *runnerapi.RunRequest) (*runnerapi.RunResponse, error) {
	if len(req.Input) > runnerapi.MaxPayload {
		return nil, status.Errorf(codes.ResourceExhausted, "the input is over %s", function.FormatMemory(runnerapi.MaxPayload))
	}
	planner, done := e.planner()
	defer done()
	if req.Executor != "" {
		planner.Policy.Executors = []string{req.Executor}
	}
	choice, err := choose(ctx, planner, req.Step, req.Release)
	if err != nil {
		return nil, err
	}
	if choice.Offer == nil {
		return nil, status.Errorf(codes.NotFound, "cannot run %s: %s", choice.Step.Function, refusal(choice))
	}

	began, rsp := time.Now(), &runnerapi.RunResponse{}
	ctx, end := tracing.Start(ctx, tracing.Internal, "run "+choice.Step.Label(), "fnpipe.executor", choice.Executor, "fnpipe.version", choice.Version())
	err = e.call(ctx, choice, req.Input, rsp)
	if len(rsp.Output) > runnerapi.MaxPayload {
		rsp.Output, err = nil, fmt.Errorf("the function's output is over %s", function.FormatMemory(runnerapi.MaxPayload))
	}
	end(err)
	observe(ctx, choice, err, time.Since(began))

	exit, exited := errors.AsType[*function.ExitError](err)
	_, rsp.OutOfMemory = errors.AsType[*function.OutOfMemoryError](err)
	switch {
	case ctx.Err() != nil:
		return nil, interrupted(ctx)
	case errors.Is(err, krmtext.ErrBadInput):
		return nil, invalid(err)
	case errors.Is(err, pool.ErrFull):
		return nil, status.Error(codes.ResourceExhausted, err.Error())
	case exited && !rsp.OutOfMemory && choice.Offer.KRM != nil:
		rsp.ExitCode = int32(exit.Code)
	case err != nil:
		rsp.Error = validText(err.Error())
	}
	return rsp, nil
}

// call takes a slot only once the function is ready, so that a slow start holds up no other function.
func (e *Engine) call(ctx context.Context, choice plan.Choice, input []byte, rsp *runnerapi.RunResponse) error {
	run, err := prepare(ctx, choice.Offer, input, rsp)
	if err != nil {
		return err
	}
	if !choice.Offer.Remote {
		release, err := e.slots.Acquire(ctx, 1)
		if err != nil {
			return err
		}
		defer release()
	}
	return choice.Guard(ctx, run)
}

func prepare(ctx context.Context, offer *executor.Offer, input []byte, rsp *runnerapi.RunResponse) (run func(context.Context) error, err error) {
	if offer.KRM == nil {
		fn, err := offer.Composition(ctx)
		return func(ctx context.Context) error { return callComposition(ctx, fn, input, rsp) }, err
	}
	fn, err := offer.KRM(ctx)
	if verbatim, ok := fn.(verbatimKRM); ok {
		return func(ctx context.Context) error { return callVerbatim(ctx, verbatim, input, rsp) }, err
	}
	return func(ctx context.Context) (err error) {
		rsp.Output, rsp.Log, err = krmtext.Process(ctx, fn, input)
		return err
	}, err
}

func callVerbatim(ctx context.Context, fn verbatimKRM, input []byte, rsp *runnerapi.RunResponse) error {
	outcome, err := fn.Call(ctx, input)
	var secrets sensitive.Values
	secrets.Later(func() {
		secrets.AddText(string(input))
		secrets.AddText(string(outcome.Output))
	})
	rsp.Output, rsp.Log = outcome.Output, []byte(secrets.Text(string(outcome.Log)))
	if err == nil && outcome.ExitCode != 0 {
		return &function.ExitError{Code: outcome.ExitCode}
	}
	return secrets.Error(err)
}

func callComposition(ctx context.Context, fn function.Composition, input []byte, rsp *runnerapi.RunResponse) error {
	req := &fnv1.RunFunctionRequest{}
	if err := xfnrpc.Decode(input, req); err != nil {
		return fmt.Errorf("%w: %w", krmtext.ErrBadInput, err)
	}
	ctx = function.WithLog(ctx, func(text string) { rsp.Log = append(rsp.Log, text...) })
	output, err := new(sensitive.Values).RunFunction(ctx, fn, req)
	if err == nil {
		rsp.Output, err = proto.Marshal(output)
	}
	return err
}
