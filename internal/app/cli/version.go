package cli

import (
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release build.
var version string

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) versionCommand() *cobra.Command {
	var output formatFlag
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print fnpipe's version",
		Example: "  fnpipe version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return output.print(a.stdout, map[string]string{"version": currentVersion()}, [][]string{{currentVersion()}})
		},
	}
	output.register(cmd)
	return cmd
}
