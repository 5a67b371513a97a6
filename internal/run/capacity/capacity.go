// Package capacity tells what this machine can give to a function.
package capacity

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pbnjay/memory"

	"github.com/fnpipe/fnpipe/function"
)

// For returns the memory and CPU of this machine, within its cgroup's
// limits. It spares a step that states no needs the reading of them.
func For(need function.Limits) function.Limits {
	if need.Memory == 0 && need.MilliCPU == 0 {
		return function.Limits{}
	}
	return machine()
}

// Memory returns the bytes that this machine has, within its cgroup's limits.
func Memory() int64 { return machine().Memory }

var machine = sync.OnceValue(func() function.Limits {
	return withinCgroups(os.DirFS("/"), function.Limits{Memory: int64(memory.TotalMemory()), MilliCPU: 1000 * int64(runtime.NumCPU())})
})

// withinCgroups lowers the limits to those of this process's cgroups and their
// ancestors, in either version of the hierarchy.
func withinCgroups(root fs.FS, limits function.Limits) function.Limits {
	membership, _ := fs.ReadFile(root, "proc/self/cgroup")
	numbers := func(dir string, files ...string) (values []int64) {
		for _, file := range files {
			text, _ := fs.ReadFile(root, path.Join(dir, file))
			for field := range strings.FieldsSeq(string(text)) {
				if value, err := strconv.ParseInt(field, 10, 64); err == nil && value > 0 {
					values = append(values, value)
				}
			}
		}
		return values
	}
	for line := range strings.Lines(string(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		controllers := strings.Split(fields[1], ",")
		if fields[1] != "" && !slices.Contains(controllers, "memory") && !slices.Contains(controllers, "cpu") {
			continue
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			dir := path.Join("sys/fs/cgroup", fields[1], group)
			for _, bytes := range numbers(dir, "memory.max", "memory.limit_in_bytes") {
				if limits.Memory == 0 || bytes < limits.Memory {
					limits.Memory = bytes
				}
			}
			if quota := numbers(dir, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"); len(quota) == 2 {
				limits.MilliCPU = min(limits.MilliCPU, 1000*quota[0]/quota[1])
			}
			if group == "/" {
				break
			}
		}
	}
	return limits
}
