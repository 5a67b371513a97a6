package remote

import (
	"context"
	"errors"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/fair"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// Name returns "remote".
func (*Runner) Name() string { return "remote" }

// Offers offers what the runner's own planner chooses.
func (r *Runner) Offers(ctx context.Context, req executor.Request) ([]executor.Offer, error) {
	if !req.Function.HasReleases() {
		return nil, executor.Unconcerned("the runner takes only images and function IDs")
	}
	ctx, cancel := context.WithTimeout(ctx, resolvePatience)
	defer cancel()
	step := runnerapi.NewStep(runnerapi.Request{Function: req.Function, Protocol: req.Protocol, Limits: req.Limits})
	// A planner permits the network when it wants the newest release, or has found none.
	question := &runnerapi.ResolveRequest{Step: step, Newest: req.Network, Exact: req.Exact}
	if req.Pin != nil {
		question.Pin = &runnerapi.Release{Version: req.Pin.Version, Digests: req.Pin.Digests}
	}
	answer := &runnerapi.ResolveResponse{}
	if err := r.invoke(ctx, runnerapi.ResolveMethod, req.Function.String(), question, answer); err != nil {
		return nil, err
	}
	if answer.Executor == "" {
		return nil, fmt.Errorf("in the runner, %s", answer.Reason)
	}
	offer := executor.Offer{
		Release:        executor.Release{Version: answer.Release.GetVersion(), Digests: answer.Release.GetDigests()},
		Aliases:        answer.Aliases,
		Origin:         fmt.Sprintf("the runner's %s executor: %s", answer.Executor, answer.Origin),
		EnforcesMemory: answer.EnforcesMemory,
		EnforcesCPU:    answer.EnforcesCpu,
		Remote:         true,
	}
	fn := &resolved{runner: r, label: req.Function.String(), step: step, answer: answer}
	if function.Protocol(answer.Protocol) == function.ProtocolKRM {
		offer.KRM = func(ctx context.Context) (function.KRM, error) { return fn, fn.verify(ctx) }
	} else {
		offer.Composition = func(ctx context.Context) (function.Composition, error) { return fn, fn.verify(ctx) }
	}
	return []executor.Offer{offer}, nil
}

// resolved is a function that the runner has chosen. Each call repeats the
// choice, so a moved tag or a changed FunctionConfig cannot swap it for another.
type resolved struct {
	runner *Runner
	label  string
	step   *runnerapi.Step
	answer *runnerapi.ResolveResponse
}

// verify applies the caller's trust policy to an image, whose origin is its name and digest.
func (f *resolved) verify(ctx context.Context) error {
	signatures := f.runner.options.Signatures
	if signatures == nil || f.answer.Release.GetDigests()[executor.ImageDigest] == "" {
		return nil
	}
	image, err := function.ByImage(f.answer.Origin, "", "")
	if err != nil || signatures.Signers(image.Repository) == "" {
		return err
	}
	image.Tag = function.Tag(f.answer.Release.Version)
	return signatures.Verify(ctx, image)
}

func (f *resolved) run(ctx context.Context, input []byte) (*runnerapi.RunResponse, error) {
	rsp := &runnerapi.RunResponse{}
	if len(input) > runnerapi.MaxPayload {
		return rsp, fmt.Errorf("the input is %s, and the runner takes at most %s",
			function.FormatMemory(int64(len(input))), function.FormatMemory(runnerapi.MaxPayload))
	}
	if tenant, found := fair.Tenant(ctx); found {
		ctx = metadata.AppendToOutgoingContext(ctx, runnerapi.TenantHeader, tenant)
	}
	req := &runnerapi.RunRequest{Step: f.step, Executor: f.answer.Executor, Release: f.answer.Release, Input: input}
	switch err := f.runner.invoke(ctx, runnerapi.RunMethod, f.label, req, rsp); {
	case err != nil:
		return rsp, err
	case rsp.OutOfMemory:
		return rsp, &function.OutOfMemoryError{Limit: f.step.MemoryBytes}
	case rsp.Error != "":
		return rsp, errors.New(rsp.Error)
	default:
		return rsp, nil
	}
}

func (f *resolved) Process(ctx context.Context, list *function.ResourceList) error {
	input := list.Marshal()
	rsp, err := f.run(ctx, input)
	if _, inServer := fair.Tenant(ctx); inServer && len(rsp.Output) > limit.Answer(len(input)) {
		return limit.ErrAnswer
	}
	if err != nil {
		_ = list.Unmarshal(rsp.Output, rsp.Log, 1) // for the results and the log
		return err
	}
	return list.Unmarshal(rsp.Output, rsp.Log, int(rsp.ExitCode))
}

func (f *resolved) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	input, err := proto.Marshal(req)
	if err != nil {
		return nil, err
	}
	rsp, err := f.run(ctx, input)
	if err != nil {
		return nil, err
	}
	function.Log(ctx, string(rsp.Log))
	output := &fnv1.RunFunctionResponse{}
	if err := xfnrpc.Decode(rsp.Output, output); err != nil {
		return nil, fmt.Errorf("the runner's answer: %w", err)
	}
	return output, nil
}
