package sandbox

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/run/confine"
)

var probe = sync.OnceValues(func() (isolation, error) {
	support := confine.Available()
	if !support.Seccomp {
		return isolation{}, errors.New("it needs a kernel with seccomp, on amd64 or arm64")
	}
	if _, err := os.Stat(self); err != nil {
		return isolation{}, errors.New("it needs /proc")
	}
	if asRoot := (isolation{ownUser: true}); os.Geteuid() == 0 && tryNamespaces(asRoot) == nil {
		return asRoot, nil
	}
	err := tryNamespaces(isolation{})
	if err == nil {
		return isolation{}, nil
	}
	err = fmt.Errorf("user namespaces are not available here (%w)", err)
	if !support.Landlock {
		return isolation{}, fmt.Errorf("%w, and neither is Landlock", err)
	}
	return isolation{noNamespaces: err}, nil
})

// tryNamespaces forks into new namespaces and changes a mount there, which is
// the step that some systems forbid. It executes nothing, and so is quick.
func tryNamespaces(i isolation) error {
	attr := i.namespaces(oci.Access{})
	attr.Unshareflags = unix.CLONE_NEWNS
	_, err := syscall.ForkExec("", []string{""}, &syscall.ProcAttr{Sys: attr})
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}

// namespaces returns how to start a supervisor. It is this process's user, with
// just the capabilities that it needs inside.
func (i isolation) namespaces(access oci.Access) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Setsid:      true,
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP},
	}
	if !access.Network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	uid, gid := access.User()
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: os.Getegid(), Size: 1}}
	if i.switchesUser(access) {
		// Root without capabilities still owns most of the machine, so the function is truly nobody.
		nobody := syscall.SysProcIDMap{ContainerID: oci.Nobody, HostID: oci.Nobody, Size: 1}
		attr.UidMappings[0].ContainerID, attr.GidMappings[0].ContainerID = 0, 0
		attr.UidMappings, attr.GidMappings = append(attr.UidMappings, nobody), append(attr.GidMappings, nobody)
		attr.GidMappingsEnableSetgroups = true
	}
	return attr
}

func (i isolation) switchesUser(access oci.Access) bool { return i.ownUser && !access.AsCurrentUser }
