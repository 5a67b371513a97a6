package container

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/engine"
)

// job is an image, and the terms on which it runs.
type job struct {
	engine *driver
	image  engine.Image
	access oci.Access
	limits function.Limits
}

// network is the value of --network, as kpt chooses it.
func (j job) network() string {
	if j.access.Network {
		return "host"
	}
	return "none"
}

// options returns the flags of "run" that every function gets.
func (j job) options() []string {
	uid, gid := j.access.User()
	options := []string{
		"--interactive", "--pull=never",
		fmt.Sprintf("--user=%d:%d", uid, gid), "--security-opt=no-new-privileges", "--cap-drop=ALL",
	}
	if j.engine.Name != engine.Nerdctl {
		options = append(options, "--log-driver=none") // a function's output may hold secrets
	}
	if j.engine.Name == engine.Podman {
		options = append(options, "--http-proxy=false") // or it would pass on the user's
		if j.access.AsCurrentUser && os.Getuid() > 0 {
			options = append(options, "--userns=keep-id")
		}
	}
	if memory := j.limits.Memory; memory > 0 {
		options = append(options, fmt.Sprint("--memory=", memory), fmt.Sprint("--memory-swap=", memory))
	}
	if j.limits.MilliCPU > 0 {
		options = append(options, fmt.Sprintf("--cpus=%.3f", float64(max(j.limits.MilliCPU, 10))/1000))
	}
	return slices.Concat(options, j.environment(), j.mounts())
}

func (j job) environment() (options []string) {
	if !slices.ContainsFunc(j.image.Config.Env, func(variable string) bool { return strings.HasPrefix(variable, "HOME=") }) {
		options = append(options, "--env=HOME=/tmp")
	}
	for _, variable := range j.access.Environment() {
		// The engine can take a value from its environment, which keeps it out of "ps".
		// Podman would read a name with a "*" as a pattern.
		if name, value, _ := strings.Cut(variable, "="); value != "" && os.Getenv(name) == value && !strings.Contains(name, "*") {
			variable = name
		}
		options = append(options, "--env="+variable)
	}
	return options
}

func (j job) mounts() (options []string) {
	if !slices.ContainsFunc(j.access.Mounts, func(m oci.Mount) bool { return m.Target == "/tmp" }) {
		options = append(options, "--tmpfs=/tmp:rw,exec,mode=1777")
	}
	for _, m := range j.access.Mounts {
		options = append(options, m.Flag())
	}
	return options
}
