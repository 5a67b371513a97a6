package capacity

import (
	"testing"
	"testing/fstest"

	"github.com/fnpipe/fnpipe/function"
)

func TestWithinCgroups(t *testing.T) {
	machine := function.Limits{Memory: 16 << 30, MilliCPU: 8000}
	for name, tc := range map[string]struct {
		files map[string]string
		want  function.Limits
	}{
		"no cgroups": {nil, machine},
		"v2, with the limit on an ancestor": {map[string]string{
			"proc/self/cgroup":                "0::/ci/job\n",
			"sys/fs/cgroup/ci/job/memory.max": "max\n",
			"sys/fs/cgroup/ci/job/cpu.max":    "max 100000\n",
			"sys/fs/cgroup/ci/memory.max":     "1073741824\n",
			"sys/fs/cgroup/ci/cpu.max":        "150000 100000\n",
		}, function.Limits{Memory: 1 << 30, MilliCPU: 1500}},
		"v1 in a container, whose group is the mount's root": {map[string]string{
			"proc/self/cgroup":                            "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":  "536870912\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us":  "-1\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
		}, function.Limits{Memory: 512 << 20, MilliCPU: 8000}},
	} {
		root := fstest.MapFS{}
		for file, text := range tc.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := withinCgroups(root, machine); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}
