package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/executor/oci"
)

// containerFlags are eval's settings for a function that runs from an image.
type containerFlags struct {
	mounts, env   []string
	network       bool
	asCurrentUser bool
}

func (f *containerFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.mounts, "mount", nil, "give the function a host folder: `type=bind,src=DIR,dst=DIR[,rw=true]`")
	flags.StringArrayVarP(&f.env, "env", "e", nil, "give the function a variable: `NAME[=VALUE]`")
	flags.BoolVar(&f.network, "network", false, "let the function use the network")
	flags.BoolVar(&f.asCurrentUser, "as-current-user", false, "run the function as the current user, not as nobody")
}

func (f *containerFlags) given() bool {
	return len(f.mounts) > 0 || len(f.env) > 0 || f.network || f.asCurrentUser
}

func (f *containerFlags) access(allowNetwork bool) (oci.Access, error) {
	access := oci.Access{Network: f.network || allowNetwork, AsCurrentUser: f.asCurrentUser}
	for _, text := range f.mounts {
		mount, err := oci.ParseMount(text)
		if err != nil {
			return access, fmt.Errorf("--mount %s: %w", text, err)
		}
		access.Mounts = append(access.Mounts, mount)
	}
	for _, variable := range f.env {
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
