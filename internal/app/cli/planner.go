package cli

import (
	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/plan"
)

// plannerFlags are the flags of every command that makes a plan.
type plannerFlags struct{ frontend.Options }

func (f *plannerFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.AllowExec, "allow-exec", false, "let steps run programs of this machine")
	flags.BoolVar(&f.AllowNetwork, "allow-network", false, "let functions use the network")
	(*registryFlags)(&f.Registry).register(cmd)
	flags.StringVar(&f.PullPolicy, "image-pull-policy", string(oci.PullIfNotPresent), "when to pull an image: `IfNotPresent|Always|Never`")
	flags.StringVar(&f.MaxImageSize, "max-image-size", "8Gi", "refuse an image that unpacks to more than this `size`")
	completeFlag(cmd, "image-pull-policy", string(oci.PullIfNotPresent), string(oci.PullAlways), string(oci.PullNever))
	f.registerConfigs(cmd)
	flags.StringVar(&f.TrustPolicy, "trust-policy", "", "read the accepted signers from this `file` (default trust.yaml in the user's config folder)")
	(*runnerFlags)(&f.Runner).register(cmd)
	flags.Bool("allow-alpha-wasm", false, "")
	cobra.CheckErr(flags.MarkDeprecated("allow-alpha-wasm", "and has no effect: fnpipe does not run WebAssembly"))
	flags.StringVar(&f.ImagePrefix, "image-prefix", "", "`prefix` for image names without a \"/\" (default $KPT_IMAGE_PREFIX, or kpt's catalog)")
	flags.StringVar(&f.Prefer, "prefer", "", "choose the `fastest|newest` way to run each step, whatever the step says ($FNPIPE_PREFER)")
	flags.StringSliceVar(&f.Executors, "executor", nil, "use only these `executors`")
	flags.BoolVar(&f.Offline, "offline", false, "never use the network")
	flags.BoolVar(&f.StandIn, "stand-in", false, "let the nearest builtin serve for a mirror, a digest or a release that it does not know")
	flags.BoolVar(&f.Locked, "locked", false, "fail if fnpipe.lock is missing or stale")
	completeFlag(cmd, "prefer", string(plan.Fastest), string(plan.Newest))
	completeFlag(cmd, "executor", frontend.ExecutorNames...)
}

func (f *plannerFlags) registerConfigs(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.Configs, "function-config", nil, "read FunctionConfigs from this file or folder, before the user's own (repeatable): `PATH`")
}
