// Package process calls functions that run as child processes.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/fnpipe/fnpipe/function"
)

// Limits on what a function prints.
const (
	// MaxOutput is how much more than its input a function may print.
	MaxOutput = 256 << 20
	// MaxLog is how much of its standard error is kept.
	MaxLog = 1 << 20
)

// ExitKilled is the [ExitCode] of a process that got SIGKILL.
const ExitKilled = 128 + 9

// pipeGrace bounds the wait for a grandchild that holds a pipe open.
const pipeGrace = 2 * time.Second

// Command returns a command that dies, with its children, when ctx ends.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = pipeGrace
	isolate(cmd)
	return cmd
}

// CallKRM runs a command from [Command] as a KRM function. start starts it, and
// is cmd.Start unless the process is to be confined.
func CallKRM(cmd *exec.Cmd, start func() error, list *function.ResourceList) error {
	return CallKRMOver(cmd, func(s Streams) error {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Stdin, s.Stdout, s.Stderr
		return start()
	}, list)
}

// Streams are a process's standard three.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// CallKRMOver is [CallKRM] for a command whose streams start must connect.
func CallKRMOver(cmd *exec.Cmd, start func(Streams) error, list *function.ResourceList) error {
	input := list.Marshal()
	stdout := &Output{Limit: len(input) + MaxOutput, Full: func() { _ = cmd.Cancel() }}
	stderr := &Log{}
	if err := start(Streams{bytes.NewReader(input), stdout, stderr}); err != nil {
		return fmt.Errorf("cannot start the function: %w", err)
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // whatever it left running
	list.Stderr = stderr.String()
	if stdout.Overflowed {
		return fmt.Errorf("the function printed over %d MiB more than it was given", MaxOutput>>20)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return list.Unmarshal(stdout.Text, []byte(list.Stderr), ExitCode(cmd.ProcessState))
}

// Output collects what a function prints, and calls Full when that is over Limit.
type Output struct {
	Limit int
	Full  func()

	Text       []byte
	Overflowed bool
}

func (o *Output) Write(p []byte) (int, error) {
	if len(o.Text)+len(p) > o.Limit {
		o.Overflowed = true
		o.Full()
		return 0, errors.New("too much output")
	}
	o.Text = append(o.Text, p...)
	return len(p), nil
}
