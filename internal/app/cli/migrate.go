package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/render"
)

func (a *app) migrateCommand() *cobra.Command {
	var (
		f         plannerFlags
		preview   previewFlags
		manifests manifestFlags
	)
	cmd := &cobra.Command{
		Use:   "migrate [DIR|FILE]",
		Short: "Convert a package's steps, or Crossplane's manifests, to fnpipe's own",
		Long: `In a kpt package, rewrite each image and exec step to function and tag where that keeps
its meaning, and say why where it does not. kpt cannot read the result.

Elsewhere, convert the manifests of Crossplane and provider-kubernetes to the kinds of
fnpipe's controller. A field with no counterpart is left in place, and gets a note.`,
		Example: `  fnpipe migrate --diff deploy/shop
  fnpipe migrate deploy/shop
  fnpipe migrate --namespace platform compositions/`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if path := dirArgument(args); manifests.wanted(path) {
				return a.migrateManifests(cmd.Context(), manifests, preview, path)
			}
			return a.migrate(cmd.Context(), &f, preview, dirArgument(args))
		},
	}
	f.register(cmd)
	preview.register(cmd)
	manifests.register(cmd)
	return cmd
}

func (a *app) migrate(ctx context.Context, f *plannerFlags, preview previewFlags, dir string) error {
	if !preview.preview() {
		release, err := frontend.Claim(ctx, a.console, dir)
		if err != nil {
			return err
		}
		defer release()
	}
	pkg, s, err := f.LoadPackage(ctx, a.console, dir)
	if err != nil {
		return err
	}
	// The plans only show what each form of a step would find here. Nothing runs.
	f.AllowExec, f.Offline, f.AllowNetwork, f.Locked = true, true, false, false
	planner, err := f.Planner(a.console, frontend.Subject{})
	if err != nil {
		return err
	}
	defer planner.Close()

	migrations, changes, err := pkg.Migrate(ctx, planner)
	if err != nil {
		return err
	}
	for _, m := range migrations {
		if m.Obstacle != "" {
			a.console.Printf("%s: kept %s: %s", m.From.Position, console.Plain(m.From.Function.String()), console.Plain(m.Obstacle))
		} else {
			a.console.Printf("%s: %s becomes %s", m.From.Position, m.From.Function, m.To.Function)
		}
	}
	if err := a.deliver(ctx, preview, pkg.Tree, changes); err != nil || preview.preview() || s.Lock == nil {
		return err
	}
	return a.saveLock(s, render.MigrateLock(s.Lock, s.Steps, migrations))
}
