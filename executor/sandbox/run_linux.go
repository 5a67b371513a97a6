package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/fnpipe/fnpipe/executor/sandbox/internal/supervisor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// Process runs the image as a KRM function, in a sandbox of its own.
func (j job) Process(ctx context.Context, list *function.ResourceList) error {
	r := j.newRun(ctx, j.spare.take(j))
	defer r.release()
	err := process.CallKRMOver(r.cmd, func(streams process.Streams) error { return r.start(streams, nil, 0) }, list)
	return r.explain(err, list.Stderr)
}

// serve is an [fnserver.Launcher].
func (j job) serve(life context.Context, log io.Writer) (fnserver.Process, error) {
	args, port := []string{"--insecure"}, uint16(0)
	var dial xfnrpc.Dialer
	if j.access.Network || j.isolation.noNamespaces != nil {
		address, err := fnserver.FreeAddress(life)
		if err != nil {
			return fnserver.Process{}, err
		}
		args, port = append(args, "--address="+address.String()), address.Port()
		dial = xfnrpc.Address{Network: "tcp", Address: address.String()}.Dial
	}
	r, tail := j.newRun(life, j.newKeeper()), &process.Log{}
	output := io.MultiWriter(log, tail)
	if err := r.start(process.Streams{Stdin: strings.NewReader(""), Stdout: output, Stderr: output}, args, port); err != nil {
		r.release()
		return fnserver.Process{}, err
	}
	if dial == nil {
		dial = r.control.dial
	}
	return fnserver.Process{Dial: dial, Wait: func() error {
		defer r.release()
		if err := r.cmd.Wait(); r.cmd.ProcessState == nil {
			return err
		}
		_ = r.cmd.Cancel() // whatever it left running
		return r.explain(&function.ExitError{Code: process.ExitCode(r.cmd.ProcessState)}, tail.String())
	}}, nil
}

// run is one sandbox, seen from outside.
type run struct {
	job
	*keeper
	unbind  func() bool
	control *control
	limiter *confine.Limiter
	temp    string
}

func (j job) newRun(ctx context.Context, k *keeper) *run {
	return &run{job: j, keeper: k, unbind: context.AfterFunc(ctx, k.kill)}
}

// start returns once the function is running under its limits. It gets no input before that.
func (r *run) start(streams process.Streams, args []string, port uint16) error {
	if err := r.launch(args, port); err != nil {
		r.discard()
		return err
	}
	r.connect(streams)
	return nil
}

func (r *run) launch(args []string, port uint16) error {
	s, err := r.spec(args, port)
	if err != nil {
		return err
	}
	if r.limiter, err = confine.NewLimiter(r.limits); err != nil {
		return err
	}
	s.Rlimit = r.limiter.Rlimit
	if r.control, err = r.begin(); err != nil {
		return err
	}
	if err := r.limiter.Join(r.cmd.Process.Pid); err != nil {
		return err
	}
	return r.control.launch(s)
}

func (r *run) spec(args []string, port uint16) (_ supervisor.Spec, err error) {
	if r.isolation.noNamespaces == nil {
		return r.namespacedSpec(args)
	}
	if r.temp, err = os.MkdirTemp("", "fnpipe-sandbox"); err != nil {
		return supervisor.Spec{}, fmt.Errorf("cannot make its temporary folder: %w", err)
	}
	s, ruleset, err := r.landlockSpec(args, r.temp, port)
	if err == nil {
		r.cmd.ExtraFiles = []*os.File{ruleset}
	}
	return s, err
}

func (r *run) explain(err error, stderr string) error {
	if err != nil && r.limiter != nil && r.limiter.OutOfMemory(stderr) {
		return fmt.Errorf("%w (%w)", &function.OutOfMemoryError{Limit: r.limits.Memory}, err)
	}
	if _, exited := errors.AsType[*function.ExitError](err); exited && r.isolation.noNamespaces != nil && mentionsFiles(stderr) {
		return fmt.Errorf("%w; %w, so the image's files are not at their absolute paths", err, r.isolation.noNamespaces)
	}
	return err
}

func (r *run) release() {
	r.unbind()
	r.kill()
	for _, file := range r.cmd.ExtraFiles {
		_ = file.Close()
	}
	if r.control != nil {
		_ = r.control.Close()
	}
	if r.limiter != nil {
		r.limiter.Release()
	}
	if r.temp != "" {
		_ = os.RemoveAll(r.temp)
	}
}

func mentionsFiles(stderr string) bool {
	stderr = strings.ToLower(stderr)
	return strings.Contains(stderr, "no such file or directory") || strings.Contains(stderr, "permission denied")
}
