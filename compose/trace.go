package compose

import (
	"context"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/stopwatch"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
)

// Call is one call of a step, as YAML in which secrets are masked.
type Call struct {
	Step string
	// Number is the step's in the pipeline, and Round the call's among those of the step. Both start at 1.
	Number, Round int
	// Response is empty if the function gave none. Output is a builtin template's text before it was parsed.
	Request, Response, Output string
}

// tracedCall is kept whole until the run ends, since a later step may show a value to be a secret.
type tracedCall struct {
	Call
	request  *fnv1.RunFunctionRequest
	response *fnv1.RunFunctionResponse
}

// call calls a step's function once.
func (r *run) call(ctx context.Context, s *step, round int, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	if !r.Trace {
		defer stopwatch.Start(ctx)()
		return r.secrets.RunFunction(ctx, s.fn, req)
	}
	c := tracedCall{Call: Call{Step: s.spec.Step, Number: 1, Round: round}, request: req}
	if last := len(r.traced) - 1; last >= 0 {
		if c.Number = r.traced[last].Number; round == 1 {
			c.Number++
		}
	}
	rsp, err := r.secrets.RunFunction(xfn.WithOutputTrace(ctx, func(text string) { c.Output = text }), s.fn, req)
	c.response = rsp
	r.traced = append(r.traced, c)
	r.secrets.AddOutput(c.Output)
	return rsp, err
}

func (r *run) calls() (calls []Call) {
	for _, c := range r.traced {
		c.Request, c.Output = r.maskedYAML(c.request), r.secrets.Output(c.Output)
		if c.response != nil {
			c.Response = r.maskedYAML(c.response)
		}
		calls = append(calls, c.Call)
	}
	return calls
}

func (r *run) maskedYAML(message proto.Message) string {
	fields := &structpb.Struct{}
	text, err := protojson.Marshal(message)
	if err == nil {
		err = protojson.Unmarshal(text, fields)
	}
	if err == nil {
		fields, err = structpb.NewStruct(r.secrets.Data(fields.AsMap()).(map[string]any))
	}
	if err == nil {
		text, err = manifest.Marshal(fields)
	}
	if err != nil {
		return fmt.Sprintf("# cannot be shown: %q\n", r.secrets.Text(err.Error()))
	}
	shown, _ := sensitive.Mask(string(text)) // which withholds what it cannot read
	return shown
}
