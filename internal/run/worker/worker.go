package worker

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/workerio"
)

// DefaultMemory is what a call may take if its step states nothing.
const DefaultMemory = limit.CallMemory

// HidesFiles reports whether this system holds a worker to [Spec.Read].
func HidesFiles() bool { return confine.Available().Landlock }

// CrashError is the death of a worker.
type CrashError struct {
	ExitCode int
	// Cause is the first line of what it logged, if anything.
	Cause string
}

func (e *CrashError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the worker ended with exit code %d: %s", e.ExitCode, e.Cause), ": ")
}

// interruption is the end of a context, for which a worker was killed.
type interruption struct{ error }

func (e interruption) Unwrap() error { return e.error }

// worker is one process. It serves one call at a time.
type worker struct {
	spec Spec
	// granted is what each path of spec.Read was at the start, or nil if it was absent.
	granted []fs.FileInfo
	memory  *memory
	expiry  *time.Timer
	pid     int
	// gaveWay is set once its priority is lowered, which cannot be undone.
	gaveWay bool
	// pace is how long each of its last calls took, or 0 before the first.
	pace  time.Duration
	calls int

	requests, answers *os.File
	reader            *bufio.Reader
	log               process.Log
	kill              context.CancelFunc
	// exitCode is set when ended is closed.
	exitCode int
	ended    chan struct{}
}

func start(ctx context.Context, spec Spec) (*worker, error) {
	w := &worker{spec: spec, ended: make(chan struct{})}
	for _, path := range spec.Read {
		info, _ := os.Stat(path)
		w.granted = append(w.granted, info)
	}
	if err := w.launch(); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", spec.Args[0], err)
	}
	var protocol []byte
	err := w.converse(ctx, func() (err error) {
		protocol, err = workerio.ReadMessage(w.reader, workerio.MaxMessage)
		return err
	})
	if err == nil && string(protocol) != spec.Protocol {
		err = fmt.Errorf("it speaks %.40q and not %q, so it is of another release", protocol, spec.Protocol)
	}
	if err == nil {
		w.memory, err = limitMemory(w.pid, cmp.Or(spec.Memory, DefaultMemory))
	}
	if err != nil {
		w.stop()
		// The cause is not wrapped, since no request caused this crash.
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("cannot start %s: %s", spec.Args[0], err.Error()))
	}
	return w, nil
}

func (w *worker) launch() error {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	answers, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, requests.Close())
	}
	defer stdout.Close()
	w.requests, w.answers, w.reader = requests, answers, bufio.NewReader(answers)

	life, kill := context.WithCancel(context.Background())
	w.kill = kill
	cmd := exec.CommandContext(life, w.spec.Args[0], w.spec.Args[1:]...)
	cmd.SysProcAttr = attributes()
	cmd.Env = append([]string{}, w.spec.Env...) // nil would pass on ours
	if w.spec.IsGo {
		cmd.Env = append(cmd.Env, fmt.Sprint("GOMEMLIMIT=", cmp.Or(w.spec.Memory, DefaultMemory)+overhead/3))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &w.log
	child, err := confine.Start(cmd, confine.Policy{
		Landlock: true, Read: slices.Concat(w.spec.Args[:1], w.spec.Runtime, w.spec.Read),
		NoNetwork: true, Seccomp: true, Strict: true, DropCapabilities: true,
		// During native calls Go's runtime wakes every 20 µs, which would cost a busy worker a sixth of its time.
		TimerSlack: time.Millisecond,
	})
	if err != nil {
		close(w.ended)
		w.stop()
		return err
	}
	go func() {
		_ = cmd.Wait() // the exit code tells
		w.exitCode = process.ExitCode(cmd.ProcessState)
		child.Release()
		close(w.ended)
	}()
	w.pid = cmd.Process.Pid
	return nil
}

// call returns an answer for each request.
func (w *worker) call(ctx context.Context, maxAnswer int, requests ...[]byte) (answers [][]byte, _ error) {
	began := time.Now()
	err := w.converse(ctx, func() (err error) {
		if err = workerio.Write(w.requests, requests...); err == nil {
			answers, err = workerio.Read(w.reader, maxAnswer)
		}
		if err == nil && len(answers) != len(requests) {
			return io.ErrUnexpectedEOF
		}
		return err
	})
	w.pace = time.Since(began) / time.Duration(len(requests))
	w.calls += len(requests)
	return answers, err
}

// converse runs talk, which uses the pipes. After an error the worker is of no more use.
func (w *worker) converse(ctx context.Context, talk func() error) error {
	spared := context.AfterFunc(ctx, w.kill)
	switch err := talk(); {
	case !spared():
		return interruption{context.Cause(ctx)}
	case err == nil || errors.Is(err, workerio.ErrTooLong):
		return err
	}
	w.kill() // its pipe is closed, so it is ending anyway
	<-w.ended
	log := w.log.String()
	if w.memory.ranOut(log) {
		return &function.OutOfMemoryError{Limit: w.spec.Memory}
	}
	cause, _, _ := strings.Cut(strings.TrimSpace(log), "\n")
	return &CrashError{ExitCode: w.exitCode, Cause: cause}
}

// isUsable reports whether an idle worker is alive and can still read its files.
// Its permission is for a folder, and not for another that has taken that one's name.
func (w *worker) isUsable() bool {
	select {
	case <-w.ended:
		return false
	default:
	}
	for i, path := range w.spec.Read {
		if info, err := os.Stat(path); (err == nil || w.granted[i] != nil) && !os.SameFile(info, w.granted[i]) {
			return false
		}
	}
	return true
}

func (w *worker) isWorn() bool {
	const maxCalls = 200 // where its growth cannot be seen
	return w.gaveWay || w.memory.hasGrown(w.spec.IsGo) || !EnforcesMemory && w.calls >= maxCalls
}

func (w *worker) stop() {
	w.kill()
	<-w.ended
	_, _ = w.requests.Close(), w.answers.Close()
	w.memory.close()
}
