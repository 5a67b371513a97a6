package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"syscall"
	"unsafe"
)

const inert = syscall.MS_NOSUID | syscall.MS_NODEV

// enter furnishes the new namespaces, and makes the image all that can be seen.
func (s Spec) enter() error {
	for _, step := range []struct {
		what string
		do   func() error
	}{
		{"mount the image", s.mountRoot},
		{"make /dev and /tmp", s.mountScratch},
		{"mount /proc", s.mountProc},
		{"add the mounts", s.mountExtras},
		{"enter the image", s.pivot},
		{"set up the network", s.setUpNetwork},
	} {
		if err := step.do(); err != nil {
			return fmt.Errorf("cannot %s: %w", step.what, err)
		}
	}
	return nil
}

// mountRoot leaves the current folder at the top of the image, and later steps work from there.
func (s Spec) mountRoot() error {
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return err
	}
	var stat syscall.Statfs_t
	if syscall.Statfs(s.Root, &stat) == nil && stat.Flags&syscall.MS_NOEXEC != 0 {
		return errors.New("the cache is on a noexec file system; set $XDG_CACHE_HOME")
	}
	if err := bind(s.Root, s.Root, false); err != nil {
		return err
	}
	if err := os.Chdir(s.Root); err != nil {
		return err
	}
	for _, m := range s.Mounts {
		if _, err := os.Lstat("." + m.Target); err != nil && !isInTemp(m.Target) {
			return s.overlayMountPoints()
		}
	}
	return nil
}

// overlayMountPoints adds places to mount on, without writing to the shared image.
func (s Spec) overlayMountPoints() error {
	const layer = "dev" // any folder that every image has
	if err := mountTemp(layer, 0o755, s.TempSize); err != nil {
		return err
	}
	for _, m := range s.Mounts {
		if err := makeMountPoint(layer, m); err != nil {
			return err
		}
	}
	if err := syscall.Mount("overlay", s.Root, "overlay", syscall.MS_RDONLY|inert, "lowerdir="+layer+":."); err != nil {
		return fmt.Errorf("a dst that the image lacks needs overlayfs and Linux 5.11: %w", err)
	}
	return os.Chdir(s.Root)
}

func (s Spec) mountScratch() error {
	err := errors.Join(mountTemp("tmp", 0o1777, s.TempSize), mountTemp("dev", 0o755, s.TempSize),
		os.Mkdir("dev/shm", 0), os.Chmod("dev/shm", os.ModeSticky|0o777), os.Symlink("/proc/self/fd", "dev/fd"))
	for fd, stream := range []string{"stdin", "stdout", "stderr"} {
		err = errors.Join(err, os.Symlink("/proc/self/fd/"+strconv.Itoa(fd), "dev/"+stream))
	}
	for _, device := range s.Devices {
		err = errors.Join(err, syscall.Mknod("."+device, syscall.S_IFREG, 0), syscall.Mount(device, "."+device, "", syscall.MS_BIND, ""))
	}
	return err
}

func (Spec) mountProc() error {
	err := syscall.Mount("proc", "proc", "proc", syscall.MS_RDONLY|syscall.MS_NOEXEC|inert, "")
	if errors.Is(err, syscall.EPERM) {
		return nil // a container that hides parts of its /proc may mount no other; most programs do without
	}
	for _, secret := range []string{"proc/keys", "proc/timer_list"} {
		_ = syscall.Mount(os.DevNull, secret, "", syscall.MS_BIND, "") // not every kernel has them
	}
	return err
}

func (s Spec) mountExtras() error {
	for _, m := range s.Mounts {
		err := makeMountPoint(".", m)
		if err == nil && m.Source == "" {
			err = mountTemp("."+m.Target, 0o1777, s.TempSize)
		} else if err == nil {
			err = bind(m.Source, "."+m.Target, m.Writable)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", m.Target, err)
		}
	}
	return nil
}

// pivot stacks the old root on the new one, and lets go of it.
func (Spec) pivot() error {
	if err := syscall.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := syscall.Unmount(".", syscall.MNT_DETACH); err != nil {
		return err
	}
	return os.Chdir("/")
}

func (s Spec) setUpNetwork() error {
	if err := syscall.Sethostname([]byte("localhost")); err != nil || !s.OwnNetwork {
		return err
	}
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(fd) }()
	loopback := struct { // a struct ifreq
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP}
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&loopback))); errno != 0 {
		return errno
	}
	return nil
}

func mountTemp(target string, mode int, size int64) error {
	return syscall.Mount("tmpfs", target, "tmpfs", inert, fmt.Sprintf("mode=%o,size=%d", mode, size))
}

// makeMountPoint creates a mount's target below base, as a file or a folder to match its source.
func makeMountPoint(base string, m Mount) error {
	root, err := os.OpenRoot(base)
	if err != nil {
		return err
	}
	defer root.Close()
	target := "." + m.Target
	if _, err := root.Stat(target); err == nil {
		return nil
	}
	defer syscall.Umask(syscall.Umask(0))
	if info, err := os.Stat(m.Source); err != nil || info.IsDir() {
		return root.MkdirAll(target, 0o755)
	}
	return errors.Join(root.MkdirAll(path.Dir(target), 0o755), root.WriteFile(target, nil, 0o644))
}

func bind(source, target string, writable bool) error {
	if err := syscall.Mount(source, target, "", syscall.MS_BIND|syscall.MS_REC, ""); err != nil || writable {
		return err
	}
	if sealAll(target) {
		return nil
	}
	// Before Linux 5.12 only the top mount can be changed, and it must keep the flags that it inherited.
	var stat syscall.Statfs_t
	if err := syscall.Statfs(target, &stat); err != nil {
		return err
	}
	return syscall.Mount("", target, "", syscall.MS_REMOUNT|syscall.MS_BIND|syscall.MS_RDONLY|inert|uintptr(stat.Flags)&syscall.MS_NOEXEC, "")
}

// sealAll tries mount_setattr, to make a mount and those below it read-only and inert.
func sealAll(target string) bool {
	const mountSetattr, recursive = 442, 0x8000
	attr, currentFolder := [4]uint64{syscall.MS_RDONLY | inert}, -100
	name, err := syscall.BytePtrFromString(target)
	if err != nil {
		return false
	}
	_, _, errno := syscall.Syscall6(mountSetattr, uintptr(currentFolder), uintptr(unsafe.Pointer(name)), recursive, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	return errno == 0
}

// isInTemp reports whether a target is below /tmp, where a place for it can be made.
func isInTemp(target string) bool {
	const temp = "/tmp/"
	return len(target) > len(temp) && target[:len(temp)] == temp
}
