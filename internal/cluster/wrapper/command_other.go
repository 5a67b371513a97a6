//go:build !unix

package wrapper

import (
	"context"
	"os/exec"
)

// exitKilled is the exit code of a process that was killed.
const exitKilled = 1

func command(ctx context.Context, words []string) *exec.Cmd {
	return exec.CommandContext(ctx, words[0], words[1:]...)
}

func wait(cmd *exec.Cmd) int {
	_ = cmd.Wait() // the state says how it ended
	return cmd.ProcessState.ExitCode()
}
