package frontend

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

// Render is one render of a package: claim, read, plan, run and deliver.
type Render struct {
	// Load is the LoadPackage of [Options] or of a [Batch].
	Load func(context.Context, Console, string) (*render.Package, Subject, error)
	Notes
	// Live is told that the run waits, since the notes may be shown only afterwards.
	Live Console
	Dir  string
	// Input has resources to add to the package's. It needs Emit.
	Input []*resource.Resource
	// InPlace says that Deliver writes to the package. Status records the outcome in its Kptfile.
	InPlace, Status bool
	// Planner returns the planner for the package, which Run closes.
	Planner func(*render.Package, Subject) (*plan.Planner, error)
	// Observer returns what follows the steps. It may first change their choices.
	Observer func([]plan.Choice) render.Observer
	// Record, unless it is nil, takes the steps' reports, also after a failure.
	Record func(reports []render.Report, failure error) error
	// Deliver takes the changes to the files. Emit, if it is set, takes the resources instead.
	Deliver func(*resource.Tree, []resource.Change) error
	Emit    func(*resource.Tree, []*resource.Resource) error
}

// Run renders the package.
func (r Render) Run(ctx context.Context) error {
	if r.InPlace {
		release, err := Claim(ctx, r.Live, r.Dir)
		if err != nil {
			return err
		}
		defer release()
	}
	pkg, outcome := r.runSteps(ctx)
	err := context.Cause(ctx)
	if r.Record != nil {
		err = errors.Join(err, r.Record(outcome.Reports, outcome.Err))
	}
	switch {
	case pkg == nil:
		return errors.Join(outcome.Err, err)
	case err != nil:
		return err
	case outcome.Err != nil && !r.InPlace:
		return outcome.Err
	}
	r.Warn(resource.Clashes(outcome.Resources))
	if r.Emit != nil {
		return r.Emit(pkg.Tree, outcome.Resources)
	}
	changes, err := pkg.Changes(outcome, r.Status)
	if err == nil && (outcome.Err == nil || len(changes) > 0) {
		err = r.Deliver(pkg.Tree, changes)
	}
	return errors.Join(outcome.Err, err)
}

// runSteps returns no package if the steps could not be started.
func (r Render) runSteps(ctx context.Context) (*render.Package, render.Outcome) {
	pkg, subject, err := r.Load(ctx, r.Console, r.Dir)
	if err != nil {
		return nil, render.Outcome{Err: err}
	}
	r.Tree(pkg.Tree)
	pkg.Add(r.Input)
	planner, err := r.Planner(pkg, subject)
	if err != nil {
		return nil, render.Outcome{Err: err}
	}
	defer planner.Close()
	r.Console.Busy("planning")
	choices, err := planner.Plan(ctx, subject.Steps)
	if err != nil {
		return nil, render.Outcome{Err: err}
	}
	observer := r.Observer(choices)
	return pkg, pkg.Run(ctx, choices, observer)
}

// Eval plans and runs one step. observer is as in [Render]. The error is the plan's, and the report has that of the step.
func Eval(ctx context.Context, notes Notes, newPlanner NewPlanner, s Subject, step render.Step, resources []*resource.Resource,
	observer func([]plan.Choice) render.Observer,
) ([]*resource.Resource, render.Report, error) {
	planner, err := newPlanner(s)
	if err != nil {
		return nil, render.Report{}, err
	}
	defer planner.Close()
	notes.Console.Busy("planning")
	choices, err := planner.Plan(ctx, s.Steps)
	if err != nil {
		return nil, render.Report{}, err
	}
	follower := observer(choices)
	follower.Started(choices[0], 0, 1)
	resources, report := render.Eval(ctx, step, choices[0], resources)
	follower.Finished(report)
	if report.Err == nil {
		notes.Warn(resource.Clashes(resources))
	}
	return resources, report, nil
}

// Claim keeps other runs from writing to a folder, and rolls back the write of one that was killed.
func Claim(ctx context.Context, out Console, dir string) (release func(), err error) {
	claim, err := resource.ClaimTree(ctx, dir, func() { out.Printf("waiting for another fnpipe to finish with %s", dir) })
	if claim.RolledBack > 0 {
		out.Printf("note: rolled back %d of the files that an earlier run had changed before it was killed", claim.RolledBack)
	}
	return claim.Release, err
}

// Notes prints what a run has come across.
type Notes struct {
	Console Console
	// Truncate shortens long lists.
	Truncate bool
	// Findings, which may be nil, gets every warning.
	Findings *Findings
}

// Tree tells what reading a folder has found.
func (n Notes) Tree(tree *resource.Tree) {
	n.Warn(tree.Warnings)
	n.Places("left alone, having no apiVersion or kind", tree.LeftAlone)
	n.Places("left alone, being templates of a Helm chart", tree.Templates)
}

// Warn prints each warning.
func (n Notes) Warn(warnings []string) {
	for _, warning := range warnings {
		n.Findings.Warn(warning)
	}
	for _, warning := range n.Shortened(warnings) {
		n.Console.Warnf("%s", warning)
	}
}

// Places prints one note about a number of files, if there are any.
func (n Notes) Places(what string, places []string) {
	if len(places) > 0 {
		n.Console.Printf("note: %s: %s", what, console.Plain(strings.Join(n.Shortened(places), ", ")))
	}
}

// Shortened returns the start of a long list.
func (n Notes) Shortened(list []string) []string {
	const shown = 5
	if n.Truncate && len(list) > shown {
		return append(list[:shown:shown], fmt.Sprintf("and %d more", len(list)-shown))
	}
	return list
}
