// Package binary is the executor of programs on this machine.
package binary

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"

	"github.com/google/shlex"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/host"
	"github.com/fnpipe/fnpipe/internal/process"
)

// Executor runs functions as child processes.
type Executor struct {
	// AllowExec lets a step name a program.
	AllowExec bool

	servers servers
}

// Name returns "binary".
func (*Executor) Name() string { return "binary" }

// Offers offers the program of an exec step.
func (e *Executor) Offers(_ context.Context, req executor.Request) ([]executor.Offer, error) {
	if req.Function.Exec == "" {
		return nil, errors.New("the step names no program")
	}
	if !e.AllowExec {
		return nil, errors.New("running a program that a package names needs --allow-exec")
	}
	words, err := shlex.Split(req.Function.Exec)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("%q is not a command line: check its quotes", req.Function.Exec)
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		return nil, err
	}
	if req.Protocol == function.ProtocolComposition {
		launch := func(ctx context.Context, args []string, log io.Writer) (*exec.Cmd, error) {
			cmd := process.Command(ctx, path, slices.Concat(words[1:], args)...)
			cmd.Stdout, cmd.Stderr = log, log
			return cmd, cmd.Start()
		}
		return []executor.Offer{{
			Origin:   path,
			Capacity: host.CapacityFor(req.Limits),
			Composition: func(ctx context.Context) (function.Composition, error) {
				return e.servers.open(ctx, req.Function.Exec, launch)
			},
		}}, nil
	}
	call := function.KRMFunc(func(ctx context.Context, list *function.ResourceList) error {
		cmd := process.Command(ctx, path, words[1:]...)
		return process.CallKRM(cmd, cmd.Start, list)
	})
	return []executor.Offer{{
		Origin:   path,
		Capacity: host.CapacityFor(req.Limits),
		KRM:      func(context.Context) (function.KRM, error) { return call, nil },
	}}, nil
}

// Close stops the composition functions that were started.
func (e *Executor) Close() error { return e.servers.close() }
