package cli

import "github.com/spf13/cobra"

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
