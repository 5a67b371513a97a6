package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/format"
	"github.com/fnpipe/fnpipe/internal/limit"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
)

// subject is what a plan is made for: a package's steps or those of Compositions, and their lock.
type subject struct {
	steps    []plan.Step
	lockPath string
	lock     *plan.Lock // nil if there is none
	// ownsLock is set if no other steps share the lock, so that an unused entry is stale.
	ownsLock bool
}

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
	f.composeSet = compose.Flags()
	f.composeSet.VisitAll(func(flag *pflag.Flag) {
		if cmd.Flags().ShorthandLookup(flag.Shorthand) != nil {
			flag.Shorthand = ""
		}
		flag.Hidden = flag.Name != "function-annotations" // the only one that changes a plan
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

// subjectOf reads the arguments [DIR], or XR COMPOSITION [FUNCTIONS]. The steps are
// those of every Composition, since only running one shows which XRs it composes.
func (a *app) subjectOf(ctx context.Context, f *subjectFlags, args []string) (subject, error) {
	if len(args) < 2 {
		if err := f.refuseComposeFlags(); err != nil {
			return subject{}, err
		}
		_, s, err := a.loadPackage(ctx, &f.plannerFlags, dirArgument(args))
		return s, err
	}
	catalog, _, err := f.compose.load(args, a.stdin)
	if err != nil {
		return subject{}, err
	}
	steps, err := catalog.Steps()
	if err != nil {
		return subject{}, err
	}
	return subjectIn(compositionLockDir(args), steps)
}

func treeSubject(tree *resource.Tree, steps []plan.Step) (subject, error) {
	text, err := tree.ReadText(v1alpha1.LockFileName)
	return newSubject(tree.Dir, steps, text, err)
}

// subjectIn returns steps with the lock of a folder.
func subjectIn(dir string, steps []plan.Step) (subject, error) {
	name := filepath.Join(dir, v1alpha1.LockFileName)
	if err := limit.Regular(name); err != nil {
		return subject{}, err
	}
	text, err := resource.ReadText(name)
	return newSubject(dir, steps, text, err)
}

func newSubject(dir string, steps []plan.Step, lockText string, readErr error) (subject, error) {
	s := subject{steps: steps, lockPath: filepath.Join(dir, v1alpha1.LockFileName)}
	if errors.Is(readErr, fs.ErrNotExist) {
		return s, nil
	} else if readErr != nil {
		return s, readErr
	}
	s.lock = &plan.Lock{}
	if err := format.Decode(v1alpha1.LockFileName, lockText, v1alpha1.LockKind, s.lock); err != nil {
		return s, fmt.Errorf("%w\n  mend the file, or delete it and run \"fnpipe lock\"", err)
	}
	return s, nil
}

// plannerFor returns a planner that honours the subject's lock. The caller closes it.
func (a *app) plannerFor(f *plannerFlags, s subject) (*plan.Planner, error) {
	if f.locked && s.lock != nil && s.ownsLock {
		if unused := s.lock.Unused(s.steps); len(unused) > 0 {
			return nil, fmt.Errorf("--locked: %s is stale: no step names %s with the tag %q; run \"fnpipe lock\"",
				v1alpha1.LockFileName, unused[0].Function, unused[0].Tag)
		}
	}
	return a.newPlanner(f, s.lock)
}

// planSubject plans steps that are about to run. Unless it fails, the caller closes the planner.
func (a *app) planSubject(ctx context.Context, f *plannerFlags, s subject) (*plan.Planner, []plan.Choice, error) {
	planner, err := a.plannerFor(f, s)
	if err != nil {
		return nil, nil, err
	}
	a.console.Busy("planning")
	choices, err := planner.Plan(ctx, s.steps)
	if err != nil {
		return nil, nil, errors.Join(err, planner.Close())
	}
	return planner, choices, nil
}
