package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
)

type migrateFlags struct {
	planner plannerFlags
	previewFlags
	manifests    manifestFlags
	force, toKpt bool
}

func (a *app) migrateCommand() *cobra.Command {
	var f migrateFlags
	cmd := &cobra.Command{
		Use:   "migrate [DIR|FILE]",
		Short: "Convert a package's steps, or Crossplane's manifests, to fnpipe's own",
		Long: `In a kpt package, rewrite each image and exec step to function and tag where that keeps
its meaning, and say why where it does not. kpt cannot read the result, so a package that
has an upstream or an inventory is refused. --to-kpt is the way back.

Elsewhere, convert the manifests of Crossplane and provider-kubernetes to the kinds of
fnpipe's controller. A field with no counterpart is left in place, and gets a note.`,
		Example: `  fnpipe migrate --diff deploy/shop
  fnpipe migrate --to-kpt deploy/shop
  fnpipe migrate --namespace platform compositions/`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if path := dirArgument(args); f.manifests.wanted(path) && !f.toKpt {
				return a.migrateManifests(cmd.Context(), f.manifests, f.previewFlags, path)
			}
			return a.migrate(cmd.Context(), &f, dirArgument(args))
		},
	}
	f.planner.register(cmd)
	f.register(cmd)
	f.manifests.register(cmd)
	cmd.Flags().BoolVar(&f.force, "force", false, "rewrite the steps even if that ends \"kpt pkg update\" or \"kpt live\" for the package")
	cmd.Flags().BoolVar(&f.toKpt, "to-kpt", false, "rewrite the steps to the fields that kpt reads")
	exclusiveFlags(cmd, "to-kpt", "manifests")
	exclusiveFlags(cmd, "to-kpt", "namespace")
	return cmd
}

// comparingPlanner only shows what each form of a step would find here. Nothing runs.
func (a *app) comparingPlanner(f plannerFlags) (*plan.Planner, error) {
	f.AllowExec, f.Offline, f.AllowNetwork, f.Container.Network, f.Locked = true, true, false, false, false
	return f.Planner(a.console, frontend.Subject{})
}

func (a *app) migrate(ctx context.Context, f *migrateFlags, dir string) error {
	if !f.preview() {
		release, err := frontend.Claim(ctx, a.console, dir)
		if err != nil {
			return err
		}
		defer release()
	}
	pkg, s, err := f.planner.LoadPackage(ctx, a.console, dir)
	if err != nil {
		return err
	}
	rewrite := pkg.Migrate
	if f.toKpt {
		rewrite = pkg.MigrateToKpt
	} else if managed := cmp.Or(pkg.ManagedByKpt(), frontend.ManagedAbove(dir)); managed != "" && !f.force {
		return fmt.Errorf(`%s has an upstream or an inventory, and "kpt pkg" and "kpt live" cannot read a migrated step; `+
			"fnpipe runs the package as it is, or --force migrates it anyway", managed)
	}
	planner, err := a.comparingPlanner(f.planner)
	if err != nil {
		return err
	}
	defer planner.Close()

	migrations, changes, err := rewrite(ctx, planner)
	if err != nil {
		return err
	}
	a.describeMigrations(migrations)
	if f.toKpt && slices.ContainsFunc(migrations, func(m render.Migration) bool { return m.Obstacle != "" }) {
		return errors.New("kpt could still not read the package, so no file was changed")
	}
	if err := a.deliver(ctx, f.previewFlags, pkg.Tree, changes); err != nil || f.preview() {
		return err
	}
	return a.migrateLocks(s, migrations)
}

func (a *app) describeMigrations(migrations []render.Migration) {
	for _, m := range migrations {
		switch {
		case m.Obstacle != "":
			a.console.Printf("%s: kept %s: %s", m.From.Position, console.Plain(m.From.Function.String()), console.Plain(m.Obstacle))
		case m.From.Function != m.To.Function:
			a.console.Printf("%s: %s becomes %s", m.From.Position, m.From.Function, m.To.Function)
		}
		if len(m.Dropped) > 0 {
			a.console.Warnf("%s: dropped %s, which kpt does not have", m.From.Position, strings.Join(m.Dropped, " and "))
		}
	}
}

// migrateLocks keeps each step's release, also one that a lock above the package has pinned.
func (a *app) migrateLocks(s frontend.Subject, migrations []render.Migration) error {
	for _, file := range s.LockFiles {
		if file.InForce == nil {
			continue
		}
		steps := slices.DeleteFunc(slices.Clone(s.Steps), func(step plan.Step) bool { return !s.IsNearest(file, step) })
		if lock := render.MigrateLock(file.InForce, steps, migrations); file.Stored != nil || len(lock.Functions) > 0 {
			if err := frontend.SaveLock(a.console, file, lock); err != nil {
				return err
			}
		}
	}
	return nil
}
