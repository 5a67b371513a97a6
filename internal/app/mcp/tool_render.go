package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

type renderInput struct {
	Package string `json:"package,omitempty" jsonschema:"the folder of a kpt package; the default is the server's"`
	DryRun  bool   `json:"dryRun,omitempty" jsonschema:"write nothing, even if the server allows it"`
	DiffOf  string `json:"diffOf,omitempty" jsonschema:"return the diff only of the files whose names in the package start with this"`
	planChoices
}

type renderOutput struct {
	Written bool           `json:"written" jsonschema:"whether the changes were made to the files"`
	Changes []changedFile  `json:"changes"`
	Diff    string         `json:"diff" jsonschema:"a unified diff, for reading: it is no patch if anything in it is redacted"`
	Steps   []renderedStep `json:"steps"`
}

type changedFile struct {
	File   string `json:"file"`
	Action string `json:"action" jsonschema:"create, change or delete"`
}

type renderedStep struct {
	Name     string            `json:"name,omitempty"`
	Package  string            `json:"package"`
	Function string            `json:"function"`
	Version  string            `json:"version,omitempty"`
	Executor string            `json:"executor"`
	ExitCode int               `json:"exitCode"`
	Skipped  bool              `json:"skipped,omitempty" jsonschema:"whether its when was false"`
	Results  []function.Result `json:"results,omitempty"`
	Stderr   string            `json:"stderr,omitempty"`
	Deleted  []string          `json:"deleted,omitempty"`
}

func renderPackage(ctx context.Context, c *call, in renderInput) (*renderOutput, error) {
	dir, err := c.folder.path(in.Package)
	if err != nil {
		return nil, err
	}
	writing := c.granted.allows(writesFiles) && !in.DryRun
	var out *renderOutput
	job := frontend.Render{
		Load: c.Planning.LoadPackage, Notes: frontend.Notes{Console: c.log}, Live: c.log, Dir: dir, InPlace: writing,
		Planner: func(pkg *render.Package, s frontend.Subject) (*plan.Planner, error) {
			c.secrets.learnResources(pkg.Tree.Resources)
			return c.planner(in.planChoices, s)
		},
		Observer: func(choices []plan.Choice) render.Observer {
			c.secrets.learnFromSteps(choices)
			out = &renderOutput{Changes: []changedFile{}, Steps: []renderedStep{}}
			return stepRecorder{c, out}
		},
		Deliver: func(tree *resource.Tree, changes []resource.Change) error {
			return deliver(ctx, out, tree, changes, in.DiffOf, writing)
		},
	}
	err = job.Run(ctx)
	return out, err
}

// deliver describes the changes, with the diff of the files whose names have a prefix, and perhaps makes them.
func deliver(ctx context.Context, out *renderOutput, tree *resource.Tree, changes []resource.Change, prefix string, writing bool) error {
	var wanted []resource.Change
	for _, change := range changes {
		out.Changes = append(out.Changes, changedFile{change.Name, frontend.Verb(change)})
		if strings.HasPrefix(change.Name, prefix) {
			wanted = append(wanted, change)
		}
	}
	var diff strings.Builder
	err := frontend.WriteDiff(&diff, sensitive.Diff{}, tree, wanted)
	out.Diff = diff.String()
	if err == nil && writing {
		err = tree.Apply(ctx, changes)
		out.Written = err == nil
	}
	return err
}

// stepRecorder is a [render.Observer].
type stepRecorder struct {
	*call
	out *renderOutput
}

func (r stepRecorder) Started(choice plan.Choice, done, total int) {
	r.log.Busy(fmt.Sprintf("step %d of %d: %s", done+1, total, choice.Step.Label()))
}

func (r stepRecorder) Finished(report render.Report) {
	r.out.Steps = append(r.out.Steps, renderedStep{
		Name: report.Step.Name, Package: report.Step.Package, Function: report.Step.Label(), Version: report.Choice.Version(),
		Executor: report.Choice.Executor, ExitCode: report.ExitCode(), Skipped: report.Skipped, Results: report.Results, Stderr: report.Stderr, Deleted: report.Deleted,
	})
}
