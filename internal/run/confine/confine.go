// Package confine starts a child process with less access than its parent, and
// holds it to memory and CPU limits. What a system cannot do is left undone:
// [Available] and [Enforces] tell beforehand.
package confine

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/function"
)

// Policy says what a child may do. The zero value restricts nothing.
type Policy struct {
	// Landlock hides every file but those at or below Read, which may also be
	// executed, and Write. Paths that do not exist are skipped, and /dev/null and
	// its like are always there. Do not list /proc: it shows the parent's memory.
	Landlock    bool
	Read, Write []string
	// NoNetwork forbids TCP under Landlock, and every other socket under Seccomp.
	// The child may still listen on ListenPort, if that is set.
	NoNetwork  bool
	ListenPort uint16
	// Seccomp refuses the system calls that debug processes, make namespaces or
	// administer the kernel.
	Seccomp bool
	// Strict makes Seccomp refuse also what Landlock lets through: changing a file's
	// mode, owner or times, System V IPC, Unix sockets, and leaving the process group.
	Strict bool
	// DropCapabilities leaves the child none, even as root.
	DropCapabilities bool
	// TimerSlack, beside any of the above, is how late the child's timers may fire. Zero leaves ours.
	TimerSlack time.Duration

	// Limits hold from before the child is given its input. Timeout is ignored.
	Limits function.Limits
}

// Support says which parts of a [Policy] take effect on this machine.
type Support struct {
	Landlock, Seccomp bool
}

// Child is a process from [Start].
type Child struct {
	*Limiter
	released chan struct{}
}

// Start starts a command under a policy. Once the command has been waited for,
// the caller calls Release.
func Start(cmd *exec.Cmd, policy Policy) (*Child, error) {
	limiter, err := NewLimiter(policy.Limits)
	if err != nil {
		return nil, err
	}
	child := &Child{Limiter: limiter, released: make(chan struct{})}
	limited := make(chan struct{})
	if _, isFile := cmd.Stdin.(*os.File); cmd.Stdin != nil && !isFile {
		cmd.Stdin = gate{cmd.Stdin, limited}
	}
	if err = startRestricted(cmd, policy, child.released); err == nil {
		if err = limiter.Add(cmd.Process.Pid); err != nil {
			_ = cmd.Process.Kill()
		}
	}
	close(limited)
	if err != nil {
		if cmd.Process != nil {
			_ = cmd.Wait()
		}
		child.Release()
		return nil, err
	}
	return child, nil
}

// Release frees what confined the child. Ask OutOfMemory first.
func (c *Child) Release() {
	c.Limiter.Release()
	close(c.released)
}

// gate is a reader that gives nothing until open is closed.
type gate struct {
	r    io.Reader
	open <-chan struct{}
}

func (g gate) Read(p []byte) (int, error) {
	<-g.open
	return g.r.Read(p)
}

// complainsOfMemory knows the last words of the common runtimes, which are all
// that shows when an rlimit has refused an allocation.
func complainsOfMemory(stderr string) bool {
	stderr = strings.ToLower(stderr)
	for _, words := range []string{"out of memory", "cannot allocate memory", "memoryerror", "bad_alloc", "memory allocation of"} {
		if strings.Contains(stderr, words) {
			return true
		}
	}
	return false
}
