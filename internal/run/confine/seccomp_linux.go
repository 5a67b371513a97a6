package confine

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// newestCall is the last system call that these rules were written to know.
// Later ones look unimplemented, which programs must expect anyway.
const newestCall = unix.SYS_MSEAL

// auditArch is 0 on an architecture for which the rules are not complete.
func auditArch() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	default:
		return 0
	}
}

func hasSeccomp() bool {
	// With no program to read, a kernel that has filters answers EFAULT.
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0)
	return auditArch() != 0 && errno == unix.EFAULT
}

// Filter returns a policy's program for seccomp, or nil if it has none or this machine could not run one.
func Filter(policy Policy) []byte {
	if !policy.Seccomp || !hasSeccomp() {
		return nil
	}
	code := compile(rulesFor(policy))
	return unsafe.Slice((*byte)(unsafe.Pointer(&code[0])), len(code)*unix.SizeofSockFilter)
}

// rule fails a system call with errno if all its conditions hold.
type rule struct {
	call  uint32
	errno unix.Errno
	when  []condition
}

// condition compares the low half of an argument, under a mask, with a value.
type condition struct {
	arg, mask, value uint32
	equal            bool
}

func is(arg, value uint32) condition    { return condition{arg, ^uint32(0), value, true} }
func isNot(arg, value uint32) condition { return condition{arg, ^uint32(0), value, false} }
func hasAny(arg, bits uint32) condition { return condition{arg, bits, 0, false} }

func refuseIf(call uint32, when ...condition) rule { return rule{call, unix.EPERM, when} }

func refuse(errno unix.Errno, calls ...uint32) (rules []rule) {
	for _, call := range calls {
		rules = append(rules, rule{call: call, errno: errno})
	}
	return rules
}

func rulesFor(policy Policy) []rule {
	rules := kernelRules()
	if policy.NoNetwork {
		rules = append(rules, networkRules(policy.ListenPort != 0)...)
	}
	if policy.Strict {
		rules = append(rules, strictRules()...)
	}
	return rules
}

func kernelRules() []rule {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	return slices.Concat(
		// A filter cannot see what these are asked to do. Their users fall back on older calls.
		refuse(unix.ENOSYS, unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER),
		refuse(unix.EPERM,
			unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PROCESS_MADVISE, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP,
			unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT,
			unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK, unix.SYS_MOUNT_SETATTR,
			unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_FANOTIFY_INIT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL,
			unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD, unix.SYS_REBOOT,
			unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT, unix.SYS_SYSLOG, unix.SYS_VHANGUP,
			unix.SYS_SETTIMEOFDAY, unix.SYS_CLOCK_SETTIME, unix.SYS_MOVE_PAGES, unix.SYS_MIGRATE_PAGES),
		[]rule{
			refuseIf(unix.SYS_CLONE, hasAny(0, namespaces)),
			// These two type into the user's terminal.
			refuseIf(unix.SYS_IOCTL, is(1, unix.TIOCSTI)),
			refuseIf(unix.SYS_IOCTL, is(1, unix.TIOCLINUX)),
			// No namespace holds the other families, such as the way to a hypervisor.
			refuseIf(unix.SYS_SOCKET, isNot(0, unix.AF_UNIX), isNot(0, unix.AF_INET), isNot(0, unix.AF_INET6), isNot(0, unix.AF_NETLINK)),
		})
}

// notStream holds for the type argument of a socket that needs no connection to send.
var notStream = condition{arg: 1, mask: 0xf, value: unix.SOCK_STREAM}

func networkRules(listens bool) []rule {
	rules := []rule{refuseIf(unix.SYS_CONNECT), refuseIf(unix.SYS_SOCKETPAIR, notStream)}
	if !listens {
		return append(rules, refuseIf(unix.SYS_SOCKET))
	}
	return append(rules,
		refuseIf(unix.SYS_SOCKET, notStream),
		refuseIf(unix.SYS_SOCKET, isNot(2, 0), isNot(2, unix.IPPROTO_TCP)),
		// TCP Fast Open connects as it sends.
		refuseIf(unix.SYS_SENDTO, hasAny(3, unix.MSG_FASTOPEN)),
		refuseIf(unix.SYS_SENDMSG, hasAny(2, unix.MSG_FASTOPEN)),
		refuseIf(unix.SYS_SENDMMSG, hasAny(3, unix.MSG_FASTOPEN)))
}

// truncatesForReading holds for the flags of an open that, before Linux 6.2, empties a file that Landlock lets only be read.
func truncatesForReading(arg uint32) condition {
	return condition{arg, unix.O_ACCMODE | unix.O_TRUNC, unix.O_RDONLY | unix.O_TRUNC, true}
}

func strictRules() []rule {
	rules := refuse(unix.EPERM,
		unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT, unix.SYS_TRUNCATE,
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
		unix.SYS_INOTIFY_ADD_WATCH, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
		unix.SYS_SETSID, unix.SYS_SETPGID)
	if runtime.GOARCH == "amd64" {
		const open, semop, chmod, chown, lchown, utime, semtimedop, utimes, futimesat = 2, 65, 90, 92, 94, 132, 220, 235, 261
		rules = append(rules, refuse(unix.EPERM, semop, chmod, chown, lchown, utime, semtimedop, utimes, futimesat)...)
		rules = append(rules, refuseIf(open, truncatesForReading(1)))
	}
	return append(rules,
		refuseIf(unix.SYS_OPENAT, truncatesForReading(2)),
		rule{call: unix.SYS_OPENAT2, errno: unix.ENOSYS},
		refuseIf(unix.SYS_SOCKET, is(0, unix.AF_UNIX)),
		refuseIf(unix.SYS_SOCKETPAIR, notStream),
		refuseIf(unix.SYS_PRLIMIT64, isNot(0, 0)))
}

// compile turns rules into classic BPF, which reads a struct seccomp_data.
func compile(rules []rule) []unix.SockFilter {
	const callOffset, archOffset, argsOffset = 0, 4, 16
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, value uint32, ifTrue, ifFalse int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
	}
	verdict := func(action uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: action} }

	code := []unix.SockFilter{
		load(archOffset), jump(unix.BPF_JEQ, auditArch(), 1, 0), verdict(unix.SECCOMP_RET_KILL_PROCESS),
		load(callOffset), jump(unix.BPF_JGT, newestCall, 0, 1), verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)),
	}
	for _, r := range rules {
		code = append(code, jump(unix.BPF_JEQ, r.call, 0, 3*len(r.when)+1))
		for i, c := range r.when {
			pastVerdict := 3*(len(r.when)-i-1) + 1
			test := jump(unix.BPF_JEQ, c.value, pastVerdict, 0)
			if c.equal {
				test.Jt, test.Jf = test.Jf, test.Jt
			}
			code = append(code, load(argsOffset+8*c.arg), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND, K: c.mask}, test)
		}
		code = append(code, verdict(unix.SECCOMP_RET_ERRNO|uint32(r.errno)))
		if len(r.when) > 0 {
			code = append(code, load(callOffset))
		}
	}
	return append(code, verdict(unix.SECCOMP_RET_ALLOW))
}
