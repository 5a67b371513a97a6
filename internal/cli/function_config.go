package cli

import (
	"fmt"
	"os"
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
	snapshot, warnings, err := paths.load(defaultPrefix)
	for _, warning := range warnings {
		a.console.Printf("%s %s", a.console.Paint(console.Yellow, "warning:"), console.Plain(warning))
	}
	return snapshot, err
}

func (f *configFlag) load(defaultPrefix string) (snapshot *functionconfig.Snapshot, warnings []string, err error) {
	var objects []functionconfig.Object
	for _, name := range *f {
		loaded, err := functionconfig.Load(name)
		if err != nil {
			return nil, nil, fmt.Errorf("--function-config: %w", err)
		}
		if len(loaded) == 0 {
			return nil, nil, fmt.Errorf("--function-config: %s has no FunctionConfig", name)
		}
		objects = append(objects, loaded...)
	}
	dir := filepath.Join(xdg.ConfigDir(), v1alpha1.FunctionConfigDirName)
	if _, err := os.Stat(dir); xdg.ConfigDir() != "" && !isAbsent(err) {
		loaded, err := functionconfig.Load(dir)
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, loaded...)
	}
	snapshot, rejected := functionconfig.New(defaultPrefix, objects...)
	for _, r := range rejected {
		warnings = append(warnings, fmt.Sprintf("%s is ignored: %v", objects[r.Index], r.Err))
	}
	return snapshot, warnings, nil
}
