//go:build unix

package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the command a process group, so that all of it can be killed.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error {
		if syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) != nil {
			return os.ErrProcessDone
		}
		return nil
	}
}

// Reap waits for a command from [Command], kills what it left running, and returns its [ExitCode].
// It also collects those leftovers, which fall to this process if it is a container's first.
func Reap(cmd *exec.Cmd) int {
	_ = cmd.Wait() // the state says how it ended
	_ = cmd.Cancel()
	for {
		if _, err := syscall.Wait4(-cmd.Process.Pid, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return ExitCode(cmd.ProcessState)
		}
	}
}

// ExitCode returns a process's exit code, or as a shell does, 128 plus the signal that ended it.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
