package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/console"
	"github.com/fnpipe/fnpipe/internal/xdg"
)

// configFlag holds the files and folders of --function-config.
type configFlag []string

func (f *configFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar((*[]string)(f), "function-config", nil, "read FunctionConfigs from this file or folder, before the user's own (repeatable): `PATH`")
}

// functionConfigs loads the given FunctionConfigs and then the user's, and warns of conflicts.
func (a *app) functionConfigs(paths configFlag, defaultPrefix string) (*functionconfig.Snapshot, error) {
	var objects []functionconfig.Object
	for _, name := range paths {
		loaded, err := functionconfig.Load(name)
		if err != nil {
			return nil, fmt.Errorf("--function-config: %w", err)
		}
		if len(loaded) == 0 {
			return nil, fmt.Errorf("--function-config: %s has no FunctionConfig", name)
		}
		objects = append(objects, loaded...)
	}
	if dir := xdg.ConfigDir(); dir != "" {
		loaded, err := functionconfig.Load(filepath.Join(dir, v1alpha1.FunctionConfigDirName))
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		objects = append(objects, loaded...)
	}
	snapshot, rejected := functionconfig.New(defaultPrefix, objects...)
	for _, r := range rejected {
		a.console.Printf("%s %s", a.console.Paint(console.Yellow, "warning:"), console.Plain(fmt.Sprintf("%s is ignored: %v", objects[r.Index], r.Err)))
	}
	return snapshot, nil
}
