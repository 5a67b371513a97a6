// Package isolated keeps a script or a template from taking all memory. A server runs it in a
// worker, which is this same program. Any other program runs it in its own process, and watches that.
package isolated

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/run/krmtext"
	"github.com/fnpipe/fnpipe/internal/run/worker"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

const (
	// Argument starts this program as a worker, which must then call [Serve].
	Argument = "builtin-worker"
	protocol = "fnpipe builtins 2"
)

// A request is a line with a builtin's ID and release, and then its input.
// An answer is a line with an outcome as JSON, and then the output.
type outcome struct {
	Error    string `json:",omitempty"`
	BadInput bool   `json:",omitempty"`
	Log      []byte `json:",omitempty"`
}

var ownProgram = sync.OnceValues(os.Executable)

// InWorker returns a builtin whose calls are made in workers. Each may take memory bytes, or the default for 0.
func InWorker(d builtin.Definition, memory int64) builtin.Definition {
	id := d.ID
	if d.KRM != nil {
		d.KRM = func(release builtin.Release) function.KRM { return proxy{id, release, memory} }
	} else {
		d.Composition = func(release builtin.Release) function.Composition { return proxy{id, release, memory} }
	}
	return d
}

type proxy struct {
	id      string
	release builtin.Release
	memory  int64
}

func (p proxy) heading() []byte { return fmt.Appendf(nil, "%s %s\n", p.id, p.release) }

func (p proxy) call(ctx context.Context, request []byte) (output, log []byte, err error) {
	program, err := ownProgram()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot start a worker: %w", err)
	}
	answer, err := worker.Shared().Call(ctx, worker.Spec{
		Args: []string{program, Argument}, Env: []string{"GOMAXPROCS=1", "GOGC=200"}, Protocol: protocol, Memory: p.memory, IsGo: true,
		// Templates and scripts can name a time zone, and a build with cgo needs the C library.
		Runtime: []string{"/usr/share/zoneinfo", "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache"},
	}, request)
	if err != nil {
		return nil, nil, err
	}
	line, output, _ := bytes.Cut(answer, []byte("\n"))
	var o outcome
	switch err = json.Unmarshal(line, &o); {
	case o.BadInput:
		err = badInput(o.Error)
	case o.Error != "":
		err = errors.New(o.Error)
	}
	return output, o.Log, err
}

type badInput string

func (e badInput) Error() string { return string(e) }
func (badInput) Unwrap() error   { return krmtext.ErrBadInput }

// ProcessText makes it a [krmtext.Forwarder].
func (p proxy) ProcessText(ctx context.Context, input []byte) (output, log []byte, err error) {
	return p.call(ctx, append(p.heading(), input...))
}

func (p proxy) Process(ctx context.Context, list *function.ResourceList) error {
	output, log, err := p.ProcessText(ctx, list.Marshal())
	if err != nil {
		_ = list.Unmarshal(output, log, 1) // for the results and the log
		return err
	}
	return list.Unmarshal(output, log, 0)
}

func (p proxy) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (rsp *fnv1.RunFunctionResponse, err error) {
	request, err := proto.MarshalOptions{}.MarshalAppend(p.heading(), req)
	if err != nil {
		return nil, err
	}
	output, _, err := p.call(ctx, request)
	if err == nil {
		rsp, err = xfnrpc.DecodeResponse(req, output)
	}
	if err != nil && ctx.Err() == nil {
		return fatal(req, err), nil
	}
	return rsp, err
}

// fatal reports a failure as the function's own, like any other of a template.
func fatal(req *fnv1.RunFunctionRequest, err error) *fnv1.RunFunctionResponse {
	return &fnv1.RunFunctionResponse{
		Meta: &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()}, Desired: req.GetDesired(), Context: req.GetContext(),
		Results: []*fnv1.Result{{Severity: fnv1.Severity_SEVERITY_FATAL, Message: err.Error(), Target: fnv1.Target_TARGET_COMPOSITE.Enum()}},
	}
}
