package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/executor/sandbox/internal/supervisor"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
)

// defaultTempSize bounds each folder in memory, unless the step limits its memory.
const defaultTempSize = 1 << 30

// resolverFiles tell a function with the network how to look names up.
var resolverFiles = []string{"/etc/hosts", "/etc/resolv.conf"}

func (j job) namespacedSpec(args []string) (s supervisor.Spec, err error) {
	s = supervisor.Spec{
		Dir: j.image.WorkingDir, Args: j.command(args), Env: lastOfEach(j.environment()), Port: fnserver.DefaultPort,
		Seccomp:    string(confine.Filter(confine.Policy{Seccomp: true})),
		Root:       j.image.Root,
		Devices:    confine.Devices,
		TempSize:   cmp.Or(j.limits.Memory, defaultTempSize),
		OwnNetwork: !j.access.Network,
	}
	if j.isolation.switchesUser(j.access) {
		s.User = oci.Nobody
	}
	for _, file := range resolverFiles {
		if _, err := os.Stat(file); err == nil && j.access.Network {
			s.Mounts = append(s.Mounts, supervisor.Mount{Source: file, Target: file})
		}
	}
	for _, m := range j.access.Mounts {
		s.Mounts = append(s.Mounts, supervisor.Mount{Source: m.Source, Target: m.Target, Writable: m.Writable})
	}
	for i := range s.Mounts {
		if s.Mounts[i].Target, err = j.resolve(s.Mounts[i].Target); err != nil {
			return s, err
		}
	}
	slices.SortStableFunc(s.Mounts, func(a, b supervisor.Mount) int { return cmp.Compare(a.Target, b.Target) })
	s.Path, _, err = j.program()
	return s, err
}

// landlockSpec runs the program where it lies in the cache, with temp as its /tmp. It also returns Landlock's ruleset.
func (j job) landlockSpec(args []string, temp string, port uint16) (s supervisor.Spec, ruleset *os.File, err error) {
	env := append(j.environment(), "HOME="+temp, "TMPDIR="+temp)
	policy := confine.Policy{
		Landlock: true, Read: []string{j.image.Root}, Write: []string{temp},
		NoNetwork: !j.access.Network, ListenPort: port, Seccomp: true, Strict: true,
	}
	if j.access.Network {
		policy.Read = append(policy.Read, resolverFiles...)
		env = append(env, "SSL_CERT_DIR="+filepath.Join(j.image.Root, "etc/ssl/certs"))
	}
	for _, mount := range j.access.Mounts {
		policy.Read = append(policy.Read, mount.Source)
		if mount.Writable {
			policy.Write = append(policy.Write, mount.Source)
		}
	}
	s = supervisor.Spec{Args: j.command(args), Env: lastOfEach(append(env, j.access.Env...)), Seccomp: string(confine.Filter(policy)), Scratch: temp}
	if s.Dir, err = j.outside(j.image.WorkingDir); err == nil {
		_, s.Path, err = j.program()
	}
	if err == nil {
		ruleset, err = confine.Ruleset(policy)
	}
	return s, ruleset, err
}

// lastOfEach keeps one value of each variable.
func lastOfEach(env []string) []string { return (&exec.Cmd{Env: env}).Environ() }
