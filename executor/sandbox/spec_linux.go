package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/run/confine"
)

// defaultTempSize bounds each folder in memory, unless the step limits its memory.
const defaultTempSize = 1 << 30

// spec is all that a supervisor is told.
type spec struct {
	Path, Dir string
	Args, Env []string
	Policy    confine.Policy
	// Rlimit is the memory limit, if no cgroup holds it.
	Rlimit int64
	// Root is the image's folder, and is empty if there are no namespaces.
	Root string
	// Mounts have targets with no links in them, and parents before their children.
	Mounts     []oci.Mount
	TempSize   int64
	OwnNetwork bool
	// AsNobody makes the function a user other than the supervisor.
	AsNobody bool
}

// resolverFiles tell a function with the network how to look names up.
var resolverFiles = []string{"/etc/hosts", "/etc/resolv.conf"}

func (j job) namespacedSpec(args []string) (s spec, err error) {
	s = spec{
		Dir: j.image.WorkingDir, Args: j.command(args), Env: j.environment(),
		Policy:     confine.Policy{Seccomp: true, DropCapabilities: true},
		Root:       j.image.Root,
		Mounts:     slices.Clone(j.access.Mounts),
		TempSize:   cmp.Or(j.limits.Memory, defaultTempSize),
		OwnNetwork: !j.access.Network,
		AsNobody:   j.isolation.switchesUser(j.access),
	}
	for _, file := range resolverFiles {
		if _, err := os.Stat(file); err == nil && j.access.Network {
			s.Mounts = slices.Insert(s.Mounts, 0, oci.Mount{Type: oci.Bind, Source: file, Target: file})
		}
	}
	for i := range s.Mounts {
		if s.Mounts[i].Target, err = j.resolve(s.Mounts[i].Target); err != nil {
			return s, err
		}
	}
	slices.SortStableFunc(s.Mounts, func(a, b oci.Mount) int { return cmp.Compare(a.Target, b.Target) })
	s.Path, _, err = j.program()
	return s, err
}

// landlockSpec runs the program where it lies in the cache, with temp as its /tmp.
func (j job) landlockSpec(args []string, temp string, port uint16) (s spec, err error) {
	s = spec{
		Args: j.command(args),
		Env:  append(j.environment(), "HOME="+temp, "TMPDIR="+temp),
		Policy: confine.Policy{
			Landlock: true, Read: []string{j.image.Root}, Write: []string{temp},
			NoNetwork: !j.access.Network, ListenPort: port,
			Seccomp: true, Strict: true, DropCapabilities: true,
		},
	}
	if j.access.Network {
		s.Policy.Read = append(s.Policy.Read, resolverFiles...)
		s.Env = append(s.Env, "SSL_CERT_DIR="+filepath.Join(j.image.Root, "etc/ssl/certs"))
	}
	s.Env = append(s.Env, j.access.Env...)
	for _, mount := range j.access.Mounts {
		s.Policy.Read = append(s.Policy.Read, mount.Source)
		if mount.Writable {
			s.Policy.Write = append(s.Policy.Write, mount.Source)
		}
	}
	if s.Dir, err = j.outside(j.image.WorkingDir); err == nil {
		_, s.Path, err = j.program()
	}
	return s, err
}
