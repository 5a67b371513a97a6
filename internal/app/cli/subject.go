package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/plan"
)

// subjectFlags are those of a command that takes a package or a Composition.
type subjectFlags struct {
	plannerFlags
	compose    composeFlags
	composeSet *pflag.FlagSet
}

// register adds the flags of compose too, so that its command line can be reused.
// It comes after the command's own flags, whose letters win.
func (f *subjectFlags) register(cmd *cobra.Command) {
	f.plannerFlags.register(cmd)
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

// subjectOf reads the arguments [DIR], or XR COMPOSITION [FUNCTIONS].
func (a *app) subjectOf(ctx context.Context, f *subjectFlags, args []string) (frontend.Subject, error) {
	if len(args) < 2 {
		if err := f.refuseComposeFlags(); err != nil {
			return frontend.Subject{}, err
		}
		_, s, err := f.LoadPackage(ctx, a.console, dirArgument(args))
		return s, err
	}
	return frontend.CompositionSubject(f.compose.sourcesOf(args, a.stdin))
}

// planSubject plans steps that are about to run. Unless it fails, the caller closes the planner.
func (a *app) planSubject(ctx context.Context, f *plannerFlags, s frontend.Subject) (*plan.Planner, []plan.Choice, error) {
	planner, err := f.Planner(a.console, s)
	if err != nil {
		return nil, nil, err
	}
	a.console.Busy("planning")
	choices, err := planner.Plan(ctx, s.Steps)
	if err != nil {
		return nil, nil, errors.Join(err, planner.Close())
	}
	return planner, choices, nil
}
