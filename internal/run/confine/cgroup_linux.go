package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fnpipe/fnpipe/internal/base/poll"
)

const (
	cgroupPrefix = "fnpipe-"
	// abandonedAfter is when an empty cgroup is taken to be that of a run that was killed.
	abandonedAfter = time.Hour
)

// hierarchy is a cgroup below which this process may make others. dir is empty if there is none.
type hierarchy struct {
	dir     string
	unified bool
}

func cgroupParent(controller string) hierarchy {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	return findCgroupParent("/sys/fs/cgroup", string(membership), controller)
}

func findCgroupParent(mount, membership, controller string) hierarchy {
	writable := func(dir string) bool {
		return unix.Access(dir, unix.W_OK) == nil && unix.Access(filepath.Join(dir, "cgroup.procs"), unix.W_OK) == nil
	}
	for line := range strings.Lines(membership) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		own := filepath.Join(mount, controllers, filepath.Clean("/"+group))
		if slices.Contains(strings.Split(controllers, ","), controller) && writable(own) {
			return hierarchy{dir: own}
		}
		if controllers != "" {
			continue
		}
		// In version 2 only the root can have both processes and limited children,
		// so elsewhere the new cgroup goes beside this process's own.
		for _, dir := range []string{own, filepath.Dir(own)} {
			enabled, _ := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control"))
			if slices.Contains(strings.Fields(string(enabled)), controller) && writable(dir) {
				return hierarchy{dir: dir, unified: true}
			}
		}
	}
	return hierarchy{}
}

func (h hierarchy) create() (string, error) {
	entries, _ := os.ReadDir(h.dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), cgroupPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = unix.Rmdir(filepath.Join(h.dir, entry.Name())) // fails unless it is empty
		}
	}
	return os.MkdirTemp(h.dir, cgroupPrefix)
}

func set(dir, file string, value any) error {
	return os.WriteFile(filepath.Join(dir, file), fmt.Append(nil, value), 0o600)
}

func removeCgroup(dir string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = poll.Until(ctx, 20*time.Millisecond, func() (bool, error) { // one that stays is empty soon, and harmless
		if !errors.Is(unix.Rmdir(dir), unix.EBUSY) {
			return true, nil
		}
		members, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
		for member := range strings.FieldsSeq(string(members)) {
			if pid, _ := strconv.Atoi(member); pid > 0 {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		return false, nil
	})
}
