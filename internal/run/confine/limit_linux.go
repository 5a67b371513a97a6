package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/restrict"
)

const cpuPeriod = 100_000 // microseconds

// Enforces says which of the stated limits a [Limiter] holds a process to.
// Memory always is: by a cgroup where one can be made, and otherwise by an rlimit.
func Enforces(limits function.Limits) (memory, cpu bool) {
	return limits.Memory > 0, limits.MilliCPU > 0 && cgroupParent("cpu").dir != ""
}

// Limiter holds a process and its children to limits.
type Limiter struct {
	// Rlimit is the memory limit that no cgroup holds, or 0. Add applies it to each process.
	Rlimit int64
	// groups has the cgroup for each controller. In version 2 they are the same one.
	groups map[string]string
}

// NewLimiter prepares limits. It does no work if none is stated.
func NewLimiter(limits function.Limits) (*Limiter, error) {
	l := &Limiter{groups: map[string]string{}}
	var err error
	if limits.Memory > 0 {
		err = l.limitMemory(limits.Memory)
	}
	if limits.MilliCPU > 0 && err == nil {
		err = l.limitCPU(limits.MilliCPU)
	}
	if err != nil {
		l.Release()
		return nil, fmt.Errorf("cannot set up the function's limits: %w", err)
	}
	return l, nil
}

func (l *Limiter) limitMemory(bytes int64) error {
	parent := cgroupParent("memory")
	if parent.dir == "" {
		l.Rlimit = bytes
		return nil
	}
	dir, err := l.group("memory", parent)
	if err != nil {
		return err
	}
	limit, swap, swapLimit := "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", bytes
	if parent.unified {
		limit, swap, swapLimit = "memory.max", "memory.swap.max", 0
	}
	err = set(dir, limit, bytes)
	_ = set(dir, swap, swapLimit) // not every kernel counts swap
	return err
}

func (l *Limiter) limitCPU(milli int64) error {
	parent := cgroupParent("cpu")
	if parent.dir == "" {
		return nil
	}
	dir, err := l.group("cpu", parent)
	if err != nil {
		return err
	}
	quota := max(milli*cpuPeriod/1000, 1000)
	if parent.unified {
		return set(dir, "cpu.max", fmt.Sprint(quota, cpuPeriod))
	}
	return set(dir, "cpu.cfs_quota_us", quota)
}

func (l *Limiter) group(controller string, parent hierarchy) (dir string, err error) {
	if dir = l.groups["memory"]; filepath.Dir(dir) != parent.dir {
		dir, err = parent.create()
	}
	if err == nil {
		l.groups[controller] = dir
	}
	return dir, err
}

// Add puts a process under the limits.
func (l *Limiter) Add(pid int) error {
	err := l.Join(pid)
	if l.Rlimit > 0 && err == nil {
		err = restrict.Data(pid, l.Rlimit)
	}
	if err != nil && !errors.Is(err, unix.ESRCH) { // which is a process that has ended
		return fmt.Errorf("cannot apply the function's limits: %w", err)
	}
	return nil
}

// Join is the part of Add that uses cgroups, for a process that will itself
// apply Rlimit to its child.
func (l *Limiter) Join(pid int) error {
	for _, dir := range l.groups {
		if err := set(dir, "cgroup.procs", pid); err != nil {
			return err
		}
	}
	return nil
}

// OutOfMemory reports whether a process that failed, and printed stderr, ran out of memory.
func (l *Limiter) OutOfMemory(stderr string) bool {
	dir := l.groups["memory"]
	if dir == "" {
		return l.Rlimit > 0 && complainsOfMemory(stderr)
	}
	for _, file := range []string{"memory.events", "memory.oom_control"} {
		events, _ := os.ReadFile(filepath.Join(dir, file))
		for line := range strings.Lines(string(events)) {
			if count, ok := strings.CutPrefix(line, "oom_kill "); ok {
				kills, _ := strconv.Atoi(strings.TrimSpace(count))
				return kills > 0
			}
		}
	}
	return false
}

// Release kills what is left in the cgroups, and removes them.
func (l *Limiter) Release() {
	for _, dir := range l.groups {
		removeCgroup(dir)
	}
}
