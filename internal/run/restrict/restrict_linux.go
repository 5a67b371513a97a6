package restrict

import (
	"errors"
	"fmt"
	"syscall"
	"time"
	"unsafe"
)

// What package syscall lacks.
const (
	setNoNewPrivileges   = 38
	seccompFilterMode    = 2
	landlockRestrictSelf = 446
	capabilityVersion3   = 0x20080522
)

// Rules are ready for the kernel.
type Rules struct {
	// Landlock is the file descriptor of a ruleset, or 0.
	Landlock int
	// Seccomp is a program of classic BPF, or empty.
	Seccomp          []byte
	DropCapabilities bool
	// TimerSlack is left as it is if it is 0.
	TimerSlack time.Duration
}

// Apply restricts the calling thread, and what it starts, for good. The caller has locked the thread.
func (r Rules) Apply() error {
	if err := Prctl(setNoNewPrivileges, 1); err != nil {
		return fmt.Errorf("cannot forbid new privileges: %w", err)
	}
	if r.TimerSlack > 0 {
		if err := Prctl(syscall.PR_SET_TIMERSLACK, uintptr(r.TimerSlack)); err != nil {
			return fmt.Errorf("cannot set the timer slack: %w", err)
		}
	}
	if r.Landlock != 0 {
		if _, _, errno := syscall.Syscall(landlockRestrictSelf, uintptr(r.Landlock), 0, 0); errno != 0 {
			return fmt.Errorf("cannot apply Landlock: %w", errno)
		}
	}
	if r.DropCapabilities {
		if err := dropCapabilities(); err != nil {
			return fmt.Errorf("cannot drop capabilities: %w", err)
		}
	}
	if len(r.Seccomp) > 0 {
		program := struct {
			length uint16
			code   *byte
		}{uint16(len(r.Seccomp) / syscall.SizeofSockFilter), &r.Seccomp[0]}
		if _, _, errno := syscall.Syscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, seccompFilterMode, uintptr(unsafe.Pointer(&program))); errno != 0 {
			return fmt.Errorf("cannot apply seccomp: %w", errno)
		}
	}
	return nil
}

// Prctl makes that system call with one argument.
func Prctl(option, value uintptr) error {
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0)
	return failure(errno)
}

// Data holds a process's private memory to a size. Only a privileged process can raise that again.
func Data(pid int, bytes int64) error {
	// An rlimit counts what a runtime has only reserved.
	const slack = 64 << 20
	limit := syscall.Rlimit{Cur: uint64(bytes + slack), Max: uint64(bytes + slack)}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PRLIMIT64, uintptr(pid), syscall.RLIMIT_DATA, uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
	if errno == syscall.ESRCH || errno == syscall.EPERM {
		return nil // the process has ended, or a lower limit is already in force
	}
	return failure(errno)
}

// dropCapabilities sees to it that none survives an exec. If it can empty the
// bounding set, the thread keeps its own, which it may need to change user.
func dropCapabilities() error {
	header := struct{ version, pid uint32 }{version: capabilityVersion3}
	var sets [2]struct{ effective, permitted, inheritable uint32 }
	call := func(number uintptr) error {
		_, _, errno := syscall.RawSyscall(number, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)
		return failure(errno)
	}
	err := call(syscall.SYS_CAPGET)
	if err != nil {
		return err
	}
	sets[0].inheritable, sets[1].inheritable = 0, 0 // which empties the ambient set too
	for capability := uintptr(0); err == nil; capability++ {
		err = Prctl(syscall.PR_CAPBSET_DROP, capability)
	}
	if pastTheLast := errors.Is(err, syscall.EINVAL); !pastTheLast {
		clear(sets[:])
	}
	return call(syscall.SYS_CAPSET)
}

func failure(errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
