package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// self is this program, even if its file has been replaced.
const self = "/proc/self/exe"

// Process runs the image as a KRM function, in a sandbox of its own.
func (j job) Process(ctx context.Context, list *function.ResourceList) error {
	r := j.newRun(ctx)
	defer r.release()
	return r.explain(process.CallKRM(r.cmd, func() error { return r.start(nil, 0) }, list), list.Stderr)
}

// serve is an [fnserver.Launcher].
func (j job) serve(life context.Context, log io.Writer) (fnserver.Process, error) {
	r, tail := j.newRun(life), &process.Log{}
	r.cmd.Stdout = io.MultiWriter(log, tail)
	r.cmd.Stderr = r.cmd.Stdout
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
	if err := r.start(args, port); err != nil {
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
	cmd     *exec.Cmd
	control *control
	limiter *confine.Limiter
	temp    string
}

func (j job) newRun(ctx context.Context) *run {
	cmd := process.Command(ctx, self)
	cmd.Args, cmd.Dir = []string{supervisorName}, "/"
	cmd.Env = []string{"GOGC=off", "GOMAXPROCS=1"} // it allocates little, and starts sooner so
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if j.isolation.noNamespaces == nil {
		cmd.SysProcAttr = j.isolation.namespaces(j.access)
	}
	return &run{job: j, cmd: cmd}
}

// start returns once the function is running under its limits.
func (r *run) start(args []string, port uint16) error {
	s, err := r.spec(args, port)
	if err != nil {
		return err
	}
	if r.limiter, err = confine.NewLimiter(r.limits); err != nil {
		return err
	}
	s.Rlimit = r.limiter.Rlimit
	running := make(chan struct{})
	if r.cmd.Stdin != nil {
		r.cmd.Stdin = confine.Gate(r.cmd.Stdin, running)
	}
	if r.control, err = startWithControl(r.cmd); err != nil {
		return err
	}
	if err = r.limiter.Join(r.cmd.Process.Pid); err == nil {
		err = r.control.launch(s)
	}
	close(running)
	if err != nil {
		_ = r.cmd.Cancel()
		_ = r.cmd.Wait()
	}
	return err
}

func (r *run) spec(args []string, port uint16) (_ spec, err error) {
	if r.isolation.noNamespaces == nil {
		return r.namespacedSpec(args)
	}
	if r.temp, err = os.MkdirTemp("", "fnpipe-sandbox"); err != nil {
		return spec{}, fmt.Errorf("cannot make its temporary folder: %w", err)
	}
	return r.landlockSpec(args, r.temp, port)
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
