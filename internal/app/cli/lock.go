package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
)

func (a *app) lockCommand() *cobra.Command {
	var (
		f      subjectFlags
		update bool
	)
	cmd := &cobra.Command{
		Use:   "lock " + subjectUsage,
		Short: "Pin each step's release and digests in fnpipe.lock",
		Long: `Pin each step's exact release and digests in fnpipe.lock, which later runs honour.

Steps that are pinned already stay as they are, unless --update is given.`,
		Example: `  fnpipe lock deploy/shop
  fnpipe lock deploy/...
  fnpipe lock --update --prefer newest`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.eachSubject(cmd.Context(), &f, batch{command: "lock"}, args, func(p *packageRun, s frontend.Subject) error {
				return p.lock(cmd.Context(), s, update)
			})
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&update, "update", false, "choose every release afresh")
	exclusiveFlags(cmd, "update", "locked")
	return cmd
}

func (p *packageRun) lock(ctx context.Context, s frontend.Subject, update bool) error {
	planner, err := p.shared.Planner(s)
	if err != nil {
		return err
	}
	written, err := frontend.Lock(ctx, p.console, planner, s, update)
	if written {
		p.verdict = changed
	}
	return err
}
