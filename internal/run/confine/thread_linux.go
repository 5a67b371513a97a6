package confine

import (
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/fnpipe/fnpipe/internal/run/restrict"
)

// Available says which parts of a [Policy] take effect on this machine.
func Available() Support {
	return Support{Landlock: landlockVersion() > 0, Seccomp: hasSeccomp()}
}

// startRestricted restricts one thread and forks from it, since a child inherits
// its thread's restrictions. The thread runs nothing else, and ends only on
// release, because its end is the "parent's death" that kills the child. For the
// same reason, every child that asks to die with its parent must be started here.
func startRestricted(cmd *exec.Cmd, policy Policy, released <-chan struct{}) error {
	started := make(chan error)
	go onSpareThread(func() {
		var err error
		if policy.Landlock || policy.Seccomp || policy.DropCapabilities {
			err = restrictThread(policy)
		} else {
			defer runtime.UnlockOSThread()
		}
		if err == nil {
			err = cmd.Start()
		}
		started <- err
		<-released
	})
	return <-started
}

// onSpareThread runs f on a thread that ends with it. The main thread cannot
// end, so it is kept busy while another is found.
func onSpareThread(f func()) {
	runtime.LockOSThread()
	if unix.Gettid() != unix.Getpid() {
		f()
		return
	}
	defer runtime.UnlockOSThread()
	found := make(chan struct{})
	go onSpareThread(func() {
		close(found)
		f()
	})
	<-found
}

func restrictThread(policy Policy) error {
	rules := restrict.Rules{Seccomp: Filter(policy), DropCapabilities: policy.DropCapabilities, TimerSlack: policy.TimerSlack}
	if policy.Landlock && landlockVersion() > 0 {
		ruleset, err := Ruleset(policy)
		if err != nil {
			return err
		}
		defer ruleset.Close()
		rules.Landlock = int(ruleset.Fd())
	}
	return rules.Apply()
}
