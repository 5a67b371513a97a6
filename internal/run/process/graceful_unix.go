//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// RunGracefully runs a command from [Command]. When its context ends, it and its
// children are asked to stop, and are killed only after grace.
func RunGracefully(cmd *exec.Cmd, grace time.Duration) error {
	kill := cmd.Cancel
	cmd.WaitDelay = grace
	cmd.Cancel = func() error {
		if syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) != nil {
			return os.ErrProcessDone
		}
		return nil
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = kill() // whatever it left running
	return err
}

// Exists reports whether a process of this user's has the ID.
func Exists(pid int) bool { return pid > 0 && syscall.Kill(pid, 0) == nil }
