package oci

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Nobody is the user and group ID that a function runs as.
const Nobody = 65534

// Access is what a function is given of this machine. Its zero value gives nothing.
type Access struct {
	// Network shares this machine's network.
	Network bool
	// Env has variables as NAME=VALUE.
	Env    []string
	Mounts []Mount
	// AsCurrentUser runs it as this process's user, not as [Nobody].
	AsCurrentUser bool
}

// Environment returns the variables to set over an image's own. Functions made
// for kpt expect the first two.
func (a Access) Environment() []string {
	return append([]string{"LOG_TO_STDERR=true", "STRUCTURED_RESULTS=true"}, a.Env...)
}

// WithEnv returns the access with a step's own variables, which yield to the user's.
func (a Access) WithEnv(variables []string) Access {
	a.Env = slices.Concat(variables, a.Env)
	return a
}

// User returns the IDs that the function runs as.
func (a Access) User() (uid, gid int) {
	if a.AsCurrentUser && os.Getuid() >= 0 {
		return os.Getuid(), os.Getgid()
	}
	return Nobody, Nobody
}

// MountType is a kind of [Mount].
type MountType string

// The kinds of mount.
const (
	// Bind is a file or folder of this machine.
	Bind MountType = "bind"
	// Tmpfs is an empty folder in memory, and has no source.
	Tmpfs MountType = "tmpfs"
	// Volume is a container engine's named volume.
	Volume MountType = "volume"
)

// Mount puts something at a path in the image.
type Mount struct {
	Type MountType
	// Source is a volume's name or an absolute path, and Target an absolute path.
	Source, Target string
	Writable       bool
}

// Flag returns the mount as a flag of a container engine's "run". Engines read it as a line of CSV.
func (m Mount) Flag() string {
	fields := []string{"type=" + string(m.Type), "target=" + m.Target}
	switch {
	case m.Type == Tmpfs:
		fields = append(fields, "tmpfs-mode=1777")
	case m.Writable:
		fields = append(fields, "source="+m.Source)
	default:
		fields = append(fields, "source="+m.Source, "readonly")
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // a Builder cannot fail
	return "--mount=" + strings.TrimSuffix(line.String(), "\n")
}

// ParseMount reads kpt's form, type=bind,src=PATH,dst=PATH[,rw=true]. A relative
// source starts from the current folder.
func ParseMount(text string) (m Mount, err error) {
	for field := range strings.SplitSeq(text, ",") {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "type":
			m.Type = MountType(value)
		case "src", "source":
			m.Source = value
		case "dst", "destination", "target":
			m.Target = value
		case "rw":
			if m.Writable, err = strconv.ParseBool(cmp.Or(value, "true")); err != nil {
				return m, fmt.Errorf("rw must be true or false, not %q", value)
			}
		default:
			return m, fmt.Errorf("unknown key %q: write type=bind,src=PATH,dst=PATH[,rw=true]", key)
		}
	}
	m.Type = cmp.Or(m.Type, Bind)
	switch {
	case m.Type != Bind && m.Type != Tmpfs && m.Type != Volume:
		return m, fmt.Errorf("type must be bind, tmpfs or volume, not %q", m.Type)
	case !path.IsAbs(m.Target) || path.Clean(m.Target) == "/":
		return m, fmt.Errorf("dst must be an absolute path below /, not %q", m.Target)
	case (m.Source == "") != (m.Type == Tmpfs):
		return m, fmt.Errorf("a bind or volume needs a src, and a tmpfs takes none; this is a %s", m.Type)
	}
	m.Target, m.Writable = path.Clean(m.Target), m.Writable || m.Type == Tmpfs
	if m.Type == Bind {
		if m.Source, err = filepath.Abs(m.Source); err == nil {
			_, err = os.Stat(m.Source)
		}
	}
	return m, err
}
