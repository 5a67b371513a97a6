//go:build !linux

package confine

import (
	"os/exec"

	"github.com/fnpipe/fnpipe/function"
)

// Available reports that nothing takes effect on this system.
func Available() Support { return Support{} }

// Enforces reports that no limit is enforced on this system.
func Enforces(function.Limits) (memory, cpu bool) { return false, false }

func startRestricted(cmd *exec.Cmd, _ Policy, _ <-chan struct{}) error { return cmd.Start() }

// Limiter does nothing on this system.
type Limiter struct{}

// NewLimiter returns a limiter that does nothing.
func NewLimiter(function.Limits) (*Limiter, error) { return &Limiter{}, nil }

// Add does nothing.
func (*Limiter) Add(int) error { return nil }

// OutOfMemory reports whether a failed process said that it ran out of memory.
func (*Limiter) OutOfMemory(stderr string) bool { return complainsOfMemory(stderr) }

// Release does nothing.
func (*Limiter) Release() {}
