package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/doctor"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

func (a *app) doctorCommand() *cobra.Command {
	var (
		cluster   kube.Options
		namespace string
		offline   bool
		output    formatFlag
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say which executors, builders and cluster parts work here",
		Long: `Say which executors, builders and cluster parts work here, and how to get the rest.

Few users need them all, so a missing part is no failure.`,
		Example: `  fnpipe doctor
  fnpipe doctor --offline -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.console.Busy("looking")
			findings := doctor.Machine(cmd.Context(), os.Getenv("KRM_FN_RUNTIME"))
			if !offline {
				findings = append(findings, doctor.Cluster(cmd.Context(), cluster, namespace)...)
			}
			a.console.Idle()
			if err := context.Cause(cmd.Context()); err != nil {
				return err
			}
			rows := [][]string{{"GROUP", "PART", "STATE", "DETAIL"}}
			for _, f := range findings {
				rows = append(rows, []string{f.Group, f.Name, string(f.State), f.Detail})
				if f.Remedy != "" {
					rows = append(rows, []string{"", "", "", "-> " + f.Remedy})
				}
			}
			return output.print(a.stdout, map[string]any{"findings": findings}, rows)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&namespace, "runner-namespace", runnerapi.DefaultNamespace, "the `namespace` of the runner and the controller")
	flags.BoolVar(&offline, "offline", false, "leave out the cluster")
	registerKubeconfig(cmd, &cluster.Kubeconfig, &cluster.Context)
	output.register(cmd)
	return cmd
}
