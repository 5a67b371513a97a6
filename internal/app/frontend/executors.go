package frontend

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/binary"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/executor/builtin/validator"
	"github.com/fnpipe/fnpipe/executor/container"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/executor/sandbox"
	"github.com/fnpipe/fnpipe/internal/app/install"
	"github.com/fnpipe/fnpipe/internal/image/module"
)

// ExecutorNames are in the order of speed, fastest first.
var ExecutorNames = []string{"builtin", "binary", "sandbox", "container", "remote"}

// executors returns every executor, fastest first, and the store of modules.
func (o *Options) executors(out Console) ([]executor.Executor, module.Store, error) {
	configs, err := o.functionConfigs(out)
	if err != nil {
		return nil, nil, err
	}
	images, access, err := o.imageSettings(out, configs)
	if err != nil {
		return nil, nil, err
	}
	modules, folders := o.modules(images), o.folders(out)
	executors := []executor.Executor{
		&builtin.Executor{Configs: configs, Modules: modules, Validator: validator.For},
		&binary.Executor{
			AllowExec: o.AllowExec, AllowNetwork: o.AllowNetwork, Configs: configs, LibraryDir: string(Library()),
			OpenFolder: folders.program, Outdated: install.Outdated,
		},
	}
	byAddress := &remote.Executor{AllowNetwork: o.AllowNetwork}
	if address := cmp.Or(o.Runner.Address, os.Getenv("FNPIPE_RUNNER")); address != "" {
		// A step that was meant for a cluster must not quietly run here when that cannot be reached.
		runner, err := o.runner(address, images.Signatures)
		if err != nil {
			return nil, nil, err
		}
		return append(executors, byAddress, runner), modules, nil
	}
	return append(executors,
		&sandbox.Executor{Images: images, Access: access, OpenFolder: folders.image},
		&container.Executor{Engine: os.Getenv("KRM_FN_RUNTIME"), Images: images, Access: access},
		byAddress,
	), modules, nil
}

// Container has the settings for a function that runs from an image.
type Container struct {
	Mounts, Env            []string
	Network, AsCurrentUser bool
}

// Given reports whether any is set.
func (c Container) Given() bool {
	return len(c.Mounts) > 0 || len(c.Env) > 0 || c.Network || c.AsCurrentUser
}

func (c Container) access(allowNetwork bool) (oci.Access, error) {
	access := oci.Access{Network: c.Network || allowNetwork, AsCurrentUser: c.AsCurrentUser}
	for _, text := range c.Mounts {
		mount, err := oci.ParseMount(text)
		if err != nil {
			return access, fmt.Errorf("--mount %s: %w", text, err)
		}
		access.Mounts = append(access.Mounts, mount)
	}
	for _, variable := range c.Env {
		name, _, hasValue := strings.Cut(variable, "=")
		if name == "" {
			return access, fmt.Errorf("--env %q names no variable: write NAME or NAME=VALUE", variable)
		}
		if hasValue {
			access.Env = append(access.Env, variable)
		} else if value, isSet := os.LookupEnv(name); isSet {
			access.Env = append(access.Env, name+"="+value)
		}
	}
	return access, nil
}
