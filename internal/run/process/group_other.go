//go:build !unix

package process

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

// ExitCode returns a process's exit code.
func ExitCode(state *os.ProcessState) int { return state.ExitCode() }
