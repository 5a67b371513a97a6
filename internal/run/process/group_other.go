//go:build !unix

package process

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

// Reap waits for a command from [Command], and returns its [ExitCode].
func Reap(cmd *exec.Cmd) int {
	_ = cmd.Wait() // the state says how it ended
	return ExitCode(cmd.ProcessState)
}

// ExitCode returns a process's exit code.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }
