//go:build unix

package wrapper

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// exitKilled is the exit code of a process that SIGKILL ended.
const exitKilled = 128 + 9

// command returns a command that dies, with its children, when ctx ends.
func command(ctx context.Context, words []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 2 * time.Second // for a grandchild that holds a pipe open
	return cmd
}

// wait returns the exit code as a shell would. As a container's first process the
// wrapper inherits what a function leaves running, so it kills and reaps that.
func wait(cmd *exec.Cmd) int {
	_ = cmd.Wait() // the state below says how it ended
	_ = cmd.Cancel()
	for err := error(nil); err == nil || errors.Is(err, syscall.EINTR); {
		_, err = syscall.Wait4(-cmd.Process.Pid, nil, 0, nil)
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}
