package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/binary"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/executor/container"
	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/executor/sandbox"
)

// executorNames are in the order of [app.executors].
var executorNames = []string{"builtin", "binary", "sandbox", "container", "remote"}

// executorFlags say what the executors may do.
type executorFlags struct {
	allowExec    bool
	allowNetwork bool
	images       imageFlags
	container    containerFlags
	configs      configFlag
	trust        trustFlag
	runner       runnerFlags
}

func (f *executorFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.allowExec, "allow-exec", false, "let steps run programs of this machine")
	flags.BoolVar(&f.allowNetwork, "allow-network", false, "let functions use the network")
	f.images.register(cmd)
	f.configs.register(cmd)
	f.trust.register(cmd)
	f.runner.register(cmd)
	flags.Bool("allow-alpha-wasm", false, "")
	cobra.CheckErr(flags.MarkDeprecated("allow-alpha-wasm", "and has no effect: fnpipe does not run WebAssembly"))
}

// executors returns every executor, fastest first.
func (a *app) executors(f *plannerFlags) ([]executor.Executor, error) {
	configs, err := a.functionConfigs(f.configs, f.prefix())
	if err != nil {
		return nil, err
	}
	images, access, err := a.imageSettings(f, configs)
	if err != nil {
		return nil, err
	}
	return f.withRunner(images.Signatures, []executor.Executor{
		&builtin.Executor{Configs: configs},
		&binary.Executor{AllowExec: f.allowExec, AllowNetwork: f.allowNetwork, Configs: configs, LibraryDir: string(userLibrary())},
		&sandbox.Executor{Images: images, Access: access},
		&container.Executor{Engine: os.Getenv("KRM_FN_RUNTIME"), Images: images, Access: access},
		&remote.Executor{AllowNetwork: f.allowNetwork},
	})
}
