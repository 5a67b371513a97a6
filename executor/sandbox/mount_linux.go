package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/run/confine"
)

const inert = unix.MS_NOSUID | unix.MS_NODEV

// enter furnishes the new namespaces, and makes the image all that can be seen.
func (s spec) enter() error {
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
func (s spec) mountRoot() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	var stat unix.Statfs_t
	if unix.Statfs(s.Root, &stat) == nil && stat.Flags&unix.ST_NOEXEC != 0 {
		return errors.New("the cache is on a noexec file system; set $XDG_CACHE_HOME")
	}
	if err := bind(s.Root, s.Root, false); err != nil {
		return err
	}
	if err := os.Chdir(s.Root); err != nil {
		return err
	}
	for _, m := range s.Mounts {
		if _, err := os.Lstat("." + m.Target); err != nil && !strings.HasPrefix(m.Target, "/tmp/") {
			return s.overlayMountPoints()
		}
	}
	return nil
}

// overlayMountPoints adds places to mount on, without writing to the shared image.
func (s spec) overlayMountPoints() error {
	const layer = "dev" // any folder that every image has
	if err := mountTemp(layer, 0o755, s.TempSize); err != nil {
		return err
	}
	for _, m := range s.Mounts {
		if err := makeMountPoint(layer, m); err != nil {
			return err
		}
	}
	if err := unix.Mount("overlay", s.Root, "overlay", unix.MS_RDONLY|inert, "lowerdir="+layer+":."); err != nil {
		return fmt.Errorf("a dst that the image lacks needs overlayfs and Linux 5.11: %w", err)
	}
	return os.Chdir(s.Root)
}

func (s spec) mountScratch() error {
	err := errors.Join(mountTemp("tmp", 0o1777, s.TempSize), mountTemp("dev", 0o755, s.TempSize),
		os.Mkdir("dev/shm", 0), os.Chmod("dev/shm", os.ModeSticky|0o777), os.Symlink("/proc/self/fd", "dev/fd"))
	for fd, stream := range []string{"stdin", "stdout", "stderr"} {
		err = errors.Join(err, os.Symlink("/proc/self/fd/"+strconv.Itoa(fd), "dev/"+stream))
	}
	for _, device := range confine.Devices {
		err = errors.Join(err, unix.Mknod("."+device, unix.S_IFREG, 0), unix.Mount(device, "."+device, "", unix.MS_BIND, ""))
	}
	return err
}

func (spec) mountProc() error {
	err := unix.Mount("proc", "proc", "proc", unix.MS_RDONLY|unix.MS_NOEXEC|inert, "")
	if errors.Is(err, unix.EPERM) {
		return nil // a container that hides parts of its /proc may mount no other; most programs do without
	}
	for _, secret := range []string{"proc/keys", "proc/timer_list"} {
		_ = unix.Mount(os.DevNull, secret, "", unix.MS_BIND, "") // not every kernel has them
	}
	return err
}

func (s spec) mountExtras() error {
	for _, m := range s.Mounts {
		err := makeMountPoint(".", m)
		if err == nil && m.Type == oci.Tmpfs {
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
func (spec) pivot() error {
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return os.Chdir("/")
}

func (s spec) setUpNetwork() error {
	if err := unix.Sethostname([]byte("localhost")); err != nil || !s.OwnNetwork {
		return err
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, loopback)
}

func mountTemp(target string, mode int, size int64) error {
	return unix.Mount("tmpfs", target, "tmpfs", inert, fmt.Sprintf("mode=%o,size=%d", mode, size))
}

// makeMountPoint creates a mount's target below base, as a file or a folder to match its source.
func makeMountPoint(base string, m oci.Mount) error {
	root, err := os.OpenRoot(base)
	if err != nil {
		return err
	}
	defer root.Close()
	target := "." + m.Target
	if _, err := root.Stat(target); err == nil {
		return nil
	}
	defer unix.Umask(unix.Umask(0))
	if info, err := os.Stat(m.Source); err != nil || info.IsDir() {
		return root.MkdirAll(target, 0o755)
	}
	return errors.Join(root.MkdirAll(filepath.Dir(target), 0o755), root.WriteFile(target, nil, 0o644))
}

func bind(source, target string, writable bool) error {
	if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || writable {
		return err
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}
	if unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &attr) == nil {
		return nil
	}
	// Before Linux 5.12 only the top mount can be changed, and it must keep the flags that it inherited.
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return err
	}
	return unix.Mount("", target, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|inert|uintptr(stat.Flags)&unix.MS_NOEXEC, "")
}
