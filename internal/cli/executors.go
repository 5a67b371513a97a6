package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/binary"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/executor/remote"
)

// executorNames are in the order of [app.executors].
var executorNames = []string{"builtin", "binary", "remote"}

var pullPolicies = []string{"IfNotPresent", "Always", "Never"}

// executorFlags say what the executors may do.
type executorFlags struct {
	allowExec    bool
	allowNetwork bool
	pullPolicy   string
	container    containerFlags
	configs      configFlag
	trust        trustFlag
}

func (f *executorFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.allowExec, "allow-exec", false, "let steps run programs of this machine")
	flags.BoolVar(&f.allowNetwork, "allow-network", false, "let functions use the network")
	flags.StringVar(&f.pullPolicy, "image-pull-policy", pullPolicies[0], "when to pull an image: `"+strings.Join(pullPolicies, "|")+"`")
	f.configs.register(cmd)
	f.trust.register(cmd)
	flags.Bool("allow-alpha-wasm", false, "")
	cobra.CheckErr(flags.MarkDeprecated("allow-alpha-wasm", "and has no effect: fnpipe does not run WebAssembly"))
	completeFlag(cmd, "image-pull-policy", pullPolicies...)
}

// executors returns every executor, fastest first.
func (a *app) executors(f *plannerFlags) ([]executor.Executor, error) {
	if !slices.ContainsFunc(pullPolicies, func(policy string) bool { return strings.EqualFold(policy, f.pullPolicy) }) {
		return nil, fmt.Errorf("--image-pull-policy must be one of %s, not %q", strings.Join(pullPolicies, ", "), f.pullPolicy)
	}
	configs, err := a.functionConfigs(f.configs, f.prefix())
	if err != nil {
		return nil, err
	}
	return []executor.Executor{
		&builtin.Executor{Configs: configs},
		&binary.Executor{AllowExec: f.allowExec, AllowNetwork: f.allowNetwork, Configs: configs, LibraryDir: string(userLibrary())},
		&remote.Executor{AllowNetwork: f.allowNetwork},
	}, nil
}
