package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/app/install"
	"github.com/fnpipe/fnpipe/internal/app/selection"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// subjectFlags are those of a command that takes a package or a Composition.
type subjectFlags struct {
	plannerFlags
	batch      batchFlags
	compose    composeFlags
	composeSet *pflag.FlagSet
}

// register adds the flags of compose too, so that its command line can be reused.
// It comes after the command's own flags, whose letters win.
func (f *subjectFlags) register(cmd *cobra.Command) {
	f.plannerFlags.register(cmd)
	f.batch.register(cmd)
	var compose cobra.Command
	f.compose.registerInputs(&compose)
	f.compose.registerOutputs(&compose)
	f.compose.registerChecks(&compose)
	f.composeSet = compose.Flags()
	f.composeSet.VisitAll(func(flag *pflag.Flag) {
		if cmd.Flags().ShorthandLookup(flag.Shorthand) != nil {
			flag.Shorthand = ""
		}
		flag.Hidden = flag.Name != "function-annotations" && flag.Name != "project-file" && flag.Name != "provider" // the only ones that change a plan or a lock
		cmd.Flags().AddFlag(flag)
	})
	cmd.Long += "\n\nFor a Composition, it also takes the flags of \"fnpipe compose\"."
}

func (f *subjectFlags) refuseComposeFlags() (err error) {
	f.composeSet.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = fmt.Errorf("--%s needs the arguments XR COMPOSITION [FUNCTIONS]", flag.Name)
		}
	})
	return err
}

// namesPackages tells several packages from XR COMPOSITION [FUNCTIONS], which may be folders too.
// A name that is mistyped does not make the others a Composition's.
func (f *subjectFlags) namesPackages(args []string) bool {
	isOther := func(arg string) bool { return arg == "-" || paths.Exists(arg) && !isPackageOnly(arg) }
	return f.batch.selection.since != "" || slices.ContainsFunc(args, isPattern) ||
		f.refuseComposeFlags() == nil && slices.ContainsFunc(args, isPackageOnly) && !slices.ContainsFunc(args, isOther)
}

// isPackageOnly reports whether a folder is a package, and not also the source of a function.
func isPackageOnly(dir string) bool {
	return selection.IsPackage(dir) && !paths.Exists(filepath.Join(dir, "go.mod")) && !install.IsProject(dir)
}

// eachSubject runs a batch on packages, or on XR COMPOSITION [FUNCTIONS] as if that were one.
func (a *app) eachSubject(ctx context.Context, f *subjectFlags, b batch, args []string, work func(*packageRun, frontend.Subject) error) error {
	b.flags, b.options = &f.batch, &f.Options
	if (len(args) == 2 || len(args) == 3) && !f.namesPackages(args) {
		b.work = func(_ context.Context, p *packageRun) error {
			s, err := frontend.CompositionSubject(f.compose.sourcesOf(args, a.stdin))
			if err != nil {
				return err
			}
			return work(p, s)
		}
		return a.runBatch(ctx, b, nil)
	}
	if err := f.refuseComposeFlags(); err != nil {
		return err
	}
	b.work = func(ctx context.Context, p *packageRun) error {
		_, s, err := p.shared.LoadPackage(ctx, p.console, p.dir)
		if err != nil {
			return err
		}
		return work(p, s)
	}
	return a.runBatch(ctx, b, args)
}
