package imagetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// containersConf suits a machine that is itself a container or a small virtual machine.
const containersConf = `[containers]
cgroups = "disabled"
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "crun"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "%[1]s/tmp"
[network]
network_config_dir = "%[1]s/network"
`

const storageConf = `[storage]
driver = "overlay"
graphroot = "%[1]s/storage"
runroot = "%[1]s/run"
`

// wrapper gives each command mounts of its own: so none outlives it, podman's one
// fixed folder is private too, and crun does not see a hybrid cgroup hierarchy.
const wrapper = `#!/bin/sh
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
export CONTAINERS_CONF='%[1]s/containers.conf' CONTAINERS_STORAGE_CONF='%[1]s/storage.conf' CONTAINERS_REGISTRIES_CONF=/dev/null
exec unshare --mount sh -c '
	umount /sys/fs/cgroup/unified 2>/dev/null
	mount --bind "%[1]s/lib" /var/lib
	exec podman "$@"' podman "$@"
`

// Podman sets up a podman whose state and settings are all in dir, whose path
// must be short. It returns that podman's program, or says why there can be none.
func Podman(dir string) (string, error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return "", errors.New("a private podman needs root on Linux")
	}
	for _, program := range []string{"podman", "crun", "unshare"} {
		if _, err := exec.LookPath(program); err != nil {
			return "", fmt.Errorf("%s is not installed; see .ci/install-containers", program)
		}
	}
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "bin"), 0o755), os.MkdirAll(filepath.Join(dir, "lib"), 0o755))
	for name, text := range map[string]string{"containers.conf": containersConf, "storage.conf": storageConf, "bin/podman": wrapper} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, text, dir), 0o755))
	}
	return filepath.Join(dir, "bin", "podman"), err
}
