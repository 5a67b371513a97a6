package cli

import (
	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

// containerFlags are eval's settings for a function that runs from an image.
type containerFlags frontend.Container

func (f *containerFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Mounts, "mount", nil, "give the function a host folder: `type=bind,src=DIR,dst=DIR[,rw=true]`")
	flags.StringArrayVarP(&f.Env, "env", "e", nil, "give the function a variable: `NAME[=VALUE]`")
	flags.BoolVar(&f.Network, "network", false, "let the function use the network")
	flags.BoolVar(&f.AsCurrentUser, "as-current-user", false, "run the function as the current user, not as nobody")
}
