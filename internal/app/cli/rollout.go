package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/app/rollout"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/kube"
)

func (a *app) rolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Show and steer how a Composition's revisions reach its XRs in a cluster",
		Example: `  fnpipe rollout status app
  fnpipe rollout undo app`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.rolloutStatusCommand(), a.rolloutApproveCommand(), a.rolloutUndoCommand())
	return cmd
}

// onComposition completes a command whose argument is a Composition in a cluster.
func onComposition(cmd *cobra.Command, patience time.Duration, run func(context.Context, *kube.Client, *rollout.Status) error) *cobra.Command {
	var options kube.Options
	registerKubeconfig(cmd, &options.Kubeconfig, &options.Context)
	timeout := cmd.Flags().Duration("timeout", patience, "give up after this long")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := kube.New(options)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeoutCause(cmd.Context(), *timeout, fmt.Errorf("not done within the --timeout of %s", *timeout))
		defer cancel()
		status, err := rollout.Read(ctx, client, args[0])
		if err != nil {
			return err
		}
		return run(ctx, client, status)
	}
	return cmd
}

func (a *app) rolloutStatusCommand() *cobra.Command {
	var output formatFlag
	cmd := &cobra.Command{
		Use:   "status COMPOSITION",
		Short: "List a Composition's revisions, and say how far the newest has got",
		Long:  "List a Composition's revisions, and say how far the newest has got. It fails if a rollout is halted.",
		Example: `  fnpipe rollout status app
  fnpipe rollout status app --wait -o json`,
	}
	output.register(cmd)
	wait := cmd.Flags().Bool("wait", false, "wait until the rollout is complete or halted")
	return onComposition(cmd, 10*time.Minute, func(ctx context.Context, client *kube.Client, status *rollout.Status) error {
		if name := status.Composition; *wait {
			if err := poll.Until(ctx, 2*time.Second, func() (_ bool, err error) {
				status, err = rollout.Read(ctx, client, name)
				return err == nil && status.Phase != cluster.RolloutProgressing, err
			}); err != nil {
				return err
			}
		}
		if err := output.print(a.stdout, status, status.Rows()); err != nil {
			return err
		} else if status.Phase == cluster.RolloutHalted {
			return fmt.Errorf("the rollout is halted: %s", status.Message)
		}
		a.console.Printf("%s", oneLine(strings.TrimSuffix(status.Phase+": "+status.Message, ": ")))
		return nil
	})
}

func (a *app) rolloutApproveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve COMPOSITION",
		Short: "Let a revision delete what it no longer desires, for every XR",
		Long: `Let a revision delete what it no longer desires, for the XRs that hold deletions
and for those that have yet to take it. The approval covers no other revision.`,
		Example: `  fnpipe rollout approve app
  fnpipe rollout approve app --revision 4`,
	}
	revision := cmd.Flags().String("revision", "", "approve the revision of this `number` or name (default: the one whose rollout holds deletions)")
	return onComposition(cmd, time.Minute, func(ctx context.Context, client *kube.Client, status *rollout.Status) error {
		approved, err := status.Approve(ctx, client, *revision)
		if err != nil {
			return err
		}
		for _, r := range approved {
			a.console.Printf("Approved the deletions of revision %d (%s), for which %s waited.", r.Number, r.Name, english.Count(int(r.Holding), "XR"))
		}
		return nil
	})
}

func (a *app) rolloutUndoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo COMPOSITION",
		Short: "Return a Composition's XRs to an earlier revision",
		Long: `Withdraw the newest revision, so that the XRs return to an earlier one, with its function
releases. The Composition itself stays as it is, and its next change rolls out as usual.`,
		Example: `  fnpipe rollout undo app
  fnpipe rollout undo app --to-revision 2`,
	}
	revision := cmd.Flags().String("to-revision", "", "go to the revision of this `number` or name, even a withdrawn one (default: the last good one)")
	return onComposition(cmd, time.Minute, func(ctx context.Context, client *kube.Client, status *rollout.Status) error {
		to, err := status.Undo(ctx, client, *revision)
		if err == nil {
			a.console.Printf("The XRs of %s go to revision %d (%s).", status.Composition, to.Number, to.Name)
		}
		return err
	})
}
