package confine

import (
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileAccess is all that a rule may grant on something other than a folder.
	fileAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	rulePort = 2 // LANDLOCK_RULE_NET_PORT
)

// Devices are the files in /dev that any program may use.
var Devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}

// landlockVersion is the kernel's ABI version, or 0.
var landlockVersion = sync.OnceValue(func() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
})

// handled returns what a policy restricts, as far as an ABI version knows it.
func handled(policy Policy, version int) (attr unix.LandlockRulesetAttr) {
	attr.Handled_access_fs = unix.LANDLOCK_ACCESS_FS_REFER - 1
	if version >= 2 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if version >= 3 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= 4 && policy.NoNetwork {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if version >= 5 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if version >= 6 {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	return attr
}

// Ruleset returns a policy's rules for Landlock. They restrict a single thread, which the usual library will not do.
func Ruleset(policy Policy) (*os.File, error) {
	attr := handled(policy, landlockVersion())
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, fmt.Errorf("cannot apply Landlock: %w", errno)
	}
	ruleset := os.NewFile(fd, "ruleset")
	if err := addRules(fd, attr, policy); err != nil {
		_ = ruleset.Close()
		return nil, fmt.Errorf("cannot apply Landlock: %w", err)
	}
	return ruleset, nil
}

func addRules(ruleset uintptr, attr unix.LandlockRulesetAttr, policy Policy) error {
	for _, grant := range []struct {
		paths  []string
		access uint64
	}{{policy.Read, readAccess}, {policy.Write, attr.Handled_access_fs}, {Devices, attr.Handled_access_fs}} {
		for _, path := range grant.paths {
			if err := allowPath(ruleset, path, grant.access); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	if attr.Handled_access_net != 0 && policy.ListenPort != 0 {
		rule := [2]uint64{unix.LANDLOCK_ACCESS_NET_BIND_TCP, uint64(policy.ListenPort)}
		return addRule(ruleset, rulePort, unsafe.Pointer(&rule))
	}
	return nil
}

func allowPath(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // What the parent cannot reach, the child need not.
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	return addRule(ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, unsafe.Pointer(&rule))
}

func addRule(ruleset, kind uintptr, rule unsafe.Pointer) error {
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, kind, uintptr(rule), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
