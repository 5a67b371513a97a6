package binary

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

var (
	// systemFiles are what loaders and interpreters need. None is a user's.
	systemFiles = []string{
		"/bin", "/sbin", "/usr", "/lib", "/lib32", "/lib64", "/nix/store",
		"/etc/ld.so.cache", "/etc/localtime", "/etc/ssl/openssl.cnf", "/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
	}
	// networkFiles are what resolving a name and checking a certificate need.
	networkFiles = []string{
		"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services",
		"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
	}
)

// program is a command, and what it may do.
type program struct {
	path   string
	args   []string
	limits function.Limits
	// env and dir are those of a [Command].
	env []string
	dir string

	// confined leaves it an empty folder, no variables but those that name it, and only the files in read and the system's.
	confined bool
	read     []string
	network  bool
}

// Process runs the program once, as a KRM function.
func (p program) Process(ctx context.Context, list *function.ResourceList) error {
	r := p.prepare(ctx)
	defer r.release()
	err := process.CallKRM(r.cmd, func() error { return r.start(0) }, list)
	return r.explain(err, list.Stderr)
}

// run is one process of a program.
type run struct {
	program
	cmd      *exec.Cmd
	child    *confine.Child
	scratch  string
	oomKills string
}

// prepare returns a run that has not started. The caller releases it.
func (p program) prepare(ctx context.Context, args ...string) *run {
	cmd := process.Command(ctx, p.path, slices.Concat(p.args, args)...)
	cmd.Dir = p.dir
	cmd.Env = append(cmd.Environ(), p.env...)
	return &run{program: p, cmd: cmd}
}

// start starts the process, which may listen on a port unless that is 0.
func (r *run) start(port uint16) (err error) {
	policy := confine.Policy{Limits: r.limits}
	if r.confined {
		// Where nothing is writable, as in a restricted pod, it does without a folder of its own.
		r.cmd.Env, r.cmd.Dir = []string{}, string(os.PathSeparator)
		if scratch, err := os.MkdirTemp("", "fnpipe-function-"); err == nil {
			r.scratch, r.cmd.Dir, policy.Write = scratch, scratch, []string{scratch}
			r.cmd.Env = homeAt(scratch)
		}
		// Not Strict, which refuses the call that gives the child its process group.
		policy.Landlock, policy.Seccomp, policy.DropCapabilities = true, true, true
		policy.Read = slices.Concat(systemFiles, r.read, []string{r.path})
		policy.NoNetwork, policy.ListenPort = !r.network, port
		if r.network {
			policy.Read = append(policy.Read, networkFiles...)
		}
	}
	r.oomKills = oomKills()
	r.child, err = confine.Start(r.cmd, policy)
	return err
}

// homeAt returns the variables by which a program finds its home and its temporary folder.
func homeAt(dir string) []string {
	if runtime.GOOS == "windows" {
		return []string{"USERPROFILE=" + dir, "TEMP=" + dir, "TMP=" + dir}
	}
	return []string{"HOME=" + dir, "TMPDIR=" + dir}
}

// explain tells a failure for want of memory from the others.
func (r *run) explain(err error, stderr string) error {
	exit, exited := errors.AsType[*function.ExitError](err)
	switch {
	case err == nil || r.child == nil:
		return err
	case r.child.OutOfMemory(stderr):
		return fmt.Errorf("%w (%w)", &function.OutOfMemoryError{Limit: r.limits.Memory}, err)
	case exited && exit.Code == process.ExitKilled && r.limits.Memory == 0 && oomKills() != r.oomKills:
		return fmt.Errorf("%w (%w)", &function.OutOfMemoryError{}, err)
	default:
		return err
	}
}

func (r *run) release() {
	if r.child != nil {
		r.child.Release()
	}
	if r.scratch != "" {
		_ = os.RemoveAll(r.scratch)
	}
}

// oomKills returns Linux's count of processes killed for memory. It is the only
// trace of such a kill that a process without a cgroup of its own leaves.
func oomKills() string {
	counters, _ := os.ReadFile("/proc/vmstat")
	_, rest, _ := strings.Cut(string(counters), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	return count
}
