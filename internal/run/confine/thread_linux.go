package confine

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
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
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot forbid new privileges: %w", err)
	}
	if policy.TimerSlack > 0 {
		if err := unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(policy.TimerSlack), 0, 0, 0); err != nil {
			return fmt.Errorf("cannot set the timer slack: %w", err)
		}
	}
	if policy.Landlock && landlockVersion() > 0 {
		if err := applyLandlock(policy); err != nil {
			return fmt.Errorf("cannot apply Landlock: %w", err)
		}
	}
	if policy.DropCapabilities {
		if err := dropCapabilities(); err != nil {
			return fmt.Errorf("cannot drop capabilities: %w", err)
		}
	}
	if policy.Seccomp && hasSeccomp() {
		if err := applySeccomp(policy); err != nil {
			return fmt.Errorf("cannot apply seccomp: %w", err)
		}
	}
	return nil
}

// dropCapabilities sees to it that none survives an exec. If it can empty the
// bounding set, the thread keeps its own, which it may need to change user.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	err := unix.Capget(&header, &sets[0])
	if err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // which empties the ambient set too
	for capability := uintptr(0); err == nil; capability++ {
		err = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
	}
	if pastTheLast := errors.Is(err, unix.EINVAL); !pastTheLast {
		clear(sets[:])
	}
	return unix.Capset(&header, &sets[0])
}
