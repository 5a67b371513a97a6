package confine

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/function"
)

// The policy's effect on real functions is tested in test/contract.

func shell(t *testing.T, policy Policy, script string) (output string, child *Child) {
	var text strings.Builder
	cmd := exec.Command("/bin/sh", "-c", "read -r go; "+script)
	cmd.Stdin, cmd.Stdout = strings.NewReader("go\n"), &text
	child, err := Start(cmd, policy)
	if err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	return strings.TrimSpace(text.String()), child
}

func TestOnlyTheChildIsRestricted(t *testing.T) {
	if !Available().Landlock && os.Getenv("CI") == "" {
		t.Skip("this kernel has no Landlock")
	}
	allowed, forbidden := t.TempDir(), t.TempDir()
	script := "echo > " + allowed + "/f && echo allowed; echo > " + forbidden + "/f && echo forbidden"
	restricted := Policy{Landlock: true, Read: []string{"/usr", "/bin", "/lib", "/lib64"}, Write: []string{allowed}, Seccomp: true, Strict: true}
	for range 10 {
		for want, policy := range map[string]Policy{"allowed": restricted, "allowed\nforbidden": {}} {
			got, child := shell(t, policy, script)
			if child.Release(); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
}

func TestLimitsHoldBeforeInput(t *testing.T) {
	limits := function.Limits{Memory: 64 << 20, MilliCPU: 500}
	got, child := shell(t, Policy{Limits: limits}, "ulimit -d; cat /proc/self/cgroup")
	if child.Rlimit > 0 && !strings.HasPrefix(got, "131072\n") {
		t.Errorf("no rlimit in %q", got)
	}
	if _, cpu := Enforces(limits); cpu != (child.groups["cpu"] != "") {
		t.Errorf("Enforces says %t of CPU, and the cgroups are %v", cpu, child.groups)
	}
	child.Release()
	for _, dir := range child.groups {
		if _, err := os.Stat(dir); err == nil || !strings.Contains(got, filepath.Base(dir)) {
			t.Errorf("%s was left behind, or is not in %q", dir, got)
		}
	}
}

func TestFindCgroupParent(t *testing.T) {
	mount := t.TempDir()
	for dir, controllers := range map[string]string{"user": "memory pids", "user/shell": "", "cpu,cpuacct/job": ""} {
		dir = filepath.Join(mount, dir)
		if os.MkdirAll(dir, 0o700) != nil || set(dir, "cgroup.procs", "") != nil || set(dir, "cgroup.subtree_control", controllers) != nil {
			t.Fatal("cannot make", dir)
		}
	}
	for _, c := range []struct {
		membership, controller string
		want                   hierarchy
	}{
		{"0::/user/shell\n", "memory", hierarchy{filepath.Join(mount, "user"), true}},
		{"0::/user/shell\n", "cpu", hierarchy{}},
		{"2:cpu,cpuacct:/job\n0::/\n", "cpu", hierarchy{filepath.Join(mount, "cpu,cpuacct/job"), false}},
		{"4:memory:/job\n0::/\n", "memory", hierarchy{}},
	} {
		if got := findCgroupParent(mount, c.membership, c.controller); got != c.want {
			t.Errorf("%s in %q: got %v, want %v", c.controller, c.membership, got, c.want)
		}
	}
}
