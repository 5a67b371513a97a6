package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

// maxStatusText keeps each part of a failure well within gRPC's limits on headers.
const maxStatusText = 16 << 10

// Evaluate is Porch's call. It ignores exec_path: only a FunctionConfig that the
// runner has read itself can make it run a program.
func (e *Engine) Evaluate(ctx context.Context, req *runnerapi.EvaluateFunctionRequest) (*runnerapi.EvaluateFunctionResponse, error) {
	ref, err := function.ByImage(req.Image, req.Tag, e.defaultPrefix)
	if err != nil {
		return nil, invalid(err)
	}
	step := runnerapi.NewStep(runnerapi.Request{Function: ref, Protocol: function.ProtocolKRM})
	rsp, err := e.Run(ctx, &runnerapi.RunRequest{Step: step, Input: req.ResourceList})
	switch {
	case err != nil:
		return nil, err
	case rsp.ExitCode != 0 || rsp.Error != "":
		return nil, status.Error(codes.Internal, flatten(ref, rsp))
	default:
		return &runnerapi.EvaluateFunctionResponse{ResourceList: rsp.Output, Log: rsp.Log}, nil
	}
}

// flatten puts a failure into a message, which is all that Porch's response has for one.
func flatten(ref function.Reference, rsp *runnerapi.RunResponse) string {
	var list function.ResourceList
	_ = list.Unmarshal(rsp.Output, nil, 1) // for the results, if there are any
	var results strings.Builder
	for _, result := range list.Results {
		fmt.Fprintf(&results, "\n[%s] ", cmp.Or(result.Severity, "info"))
		if about := result.ResourceRef; about != nil {
			fmt.Fprintf(&results, "%s/%s: ", about.Kind, about.Name)
		}
		results.WriteString(result.Message)
	}
	text := fmt.Sprintf("%s failed: %s", ref, cmp.Or(rsp.Error, fmt.Sprint("exit code ", rsp.ExitCode)))
	text += results.String()[:min(results.Len(), maxStatusText)]
	if len(rsp.Log) > 0 {
		text += "\nstderr: " + string(rsp.Log[max(len(rsp.Log)-maxStatusText, 0):])
	}
	return validText(text)
}
