//go:build !unix

package process

import (
	"os"
	"os/exec"
	"time"
)

// RunGracefully runs a command from [Command]. This system cannot ask it to stop, and so kills it.
func RunGracefully(cmd *exec.Cmd, _ time.Duration) error { return cmd.Run() }

// Exists reports whether a process has the ID.
func Exists(pid int) bool {
	p, err := os.FindProcess(pid)
	return err == nil && p.Release() == nil
}
