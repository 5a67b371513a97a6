package cli

import (
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/app/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd, start := a.serveMCPCommand("FNPIPE_ENABLE_MCP_WRITE"), a.serveMCPCommand("FNPIPE_ENABLE_MCP_WRITE", "FUNC_ENABLE_MCP_WRITE")
	start.Use, start.Short, start.Example = "start", "The same, as Knative func spells it", "  fnpipe mcp start"
	cmd.AddCommand(start)
	return cmd
}

// serveMCPCommand lets the first of the variables that is set stand for --allow-write.
func (a *app) serveMCPCommand(variables ...string) *cobra.Command {
	var (
		planner    plannerFlags
		cluster    clusterFlags
		allowWrite bool
	)
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve this folder to an agent, over the Model Context Protocol",
		Long: `Serve this folder to an agent, over the Model Context Protocol on standard input and output.

The server is read-only: it writes nothing in the folder, runs no program that a package or a
tool's argument names, and changes nothing in a cluster. --allow-write adds the tools that do.
Its other flags hold for every call, and no call can widen them.`,
		Example: `  fnpipe mcp
  fnpipe mcp --allow-write --kube-context staging`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, variable := range variables {
				if cmd.Flags().Changed("allow-write") {
					break
				}
				if enabled, err := frontend.Switch(variable); err != nil {
					return err
				} else if enabled != nil {
					allowWrite = *enabled
					break
				}
			}
			cluster.given.Cluster = deploy.Cluster(planner.Runner.Cluster)
			// A dependency's stray print must not break the protocol, nor a client that
			// has gone kill the server before it has stopped its functions.
			os.Stdout = os.Stderr
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			options := mcp.Options{Version: currentVersion(), AllowWrite: allowWrite, Planning: planner.Options, Place: cluster.place()}
			return mcp.Serve(cmd.Context(), options, a.stdin, a.stdout)
		},
	}
	planner.register(cmd)
	cluster.registerRunner(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&allowWrite, "allow-write", false, "let tools write files, run programs and change a cluster ($"+strings.Join(variables, ", $")+")")
	flags.Lookup("kubeconfig").Usage = "the kubeconfig `file`"
	flags.Lookup("kube-context").Usage = "the kubeconfig's `context`"
	return cmd
}
