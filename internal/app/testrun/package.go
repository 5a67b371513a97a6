package testrun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

// packageTrial renders a package, and copies of it. It never writes to the package itself.
type packageTrial struct {
	*trial
	planner  *plan.Planner
	original string
	copies   int
}

// rendering is a package as it was read, and its resources as they now are.
type rendering struct {
	pkg       *render.Package
	steps     []plan.Step
	resources []*resource.Resource
}

func (t *trial) runPackage(ctx context.Context, test *Test, p place) (err error) {
	files := resolver{runner: t.runner, dir: filepath.Dir(p.file)}
	dir := files.path(test.Package)
	if files.err != nil {
		return files.err
	}
	pkg, subject, err := t.Planning.LoadPackage(ctx, t.Console, dir)
	if err != nil {
		return err
	}
	steps := test.steps(p)
	if err := checkApart(pkg.Tree, steps); err != nil {
		return err
	}
	run := &packageTrial{trial: t, original: pkg.Tree.Dir}
	if run.planner, err = t.NewPlanner(subject); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, run.planner.Close()) }()
	state := rendering{pkg, subject.Steps, pkg.Tree.Resources}
	for i, step := range steps {
		if i > 0 || len(step.Files) > 0 {
			if state, err = run.copyOf(ctx, state, step.Files); err != nil {
				return err
			}
		}
		if state, err = run.step(ctx, state, step); err != nil || len(t.Failures) > 0 {
			return err
		}
	}
	return nil
}

// checkApart refuses a test or a golden file that the package would take for its own resources.
func checkApart(tree *resource.Tree, steps []placedStep) error {
	own := map[string]bool{}
	for _, s := range steps {
		own[paths.RealSoFar(s.file)], own[paths.RealSoFar(filepath.Join(filepath.Dir(s.file), s.Expect.Golden))] = true, true
	}
	for _, r := range tree.Resources {
		if own[filepath.Join(tree.Dir, r.File())] {
			return fmt.Errorf("%s is read as a resource of the package; move it out, or list it in .krmignore", r.File())
		}
	}
	return nil
}

// copyOf writes a rendering to a new folder, adds files, and reads it again.
func (t *packageTrial) copyOf(ctx context.Context, from rendering, files map[string]string) (rendering, error) {
	t.copies++
	dir, err := t.scratchPath(strconv.Itoa(t.copies))
	if err == nil {
		err = from.pkg.Tree.CopyTo(ctx, dir, from.resources)
	}
	if err != nil {
		return from, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return from, err
	}
	defer root.Close()
	for name, text := range files {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o777), root.WriteFile(name, []byte(text), 0o666)); err != nil {
			return from, fmt.Errorf("files: %w", err)
		}
	}
	pkg, subject, err := t.Planning.LoadCopy(ctx, t.Console, dir, t.original)
	if err != nil {
		return from, err
	}
	return rendering{pkg, subject.Steps, pkg.Tree.Resources}, nil
}

// render tells the failure of a step, which a test may expect, from that of the plan.
func (t *packageTrial) render(ctx context.Context, state rendering) (render.Outcome, error) {
	t.secrets.AddResources(state.pkg.Tree.Resources)
	choices, err := t.planner.Plan(ctx, state.steps)
	if err != nil {
		return render.Outcome{}, err
	}
	result := state.pkg.Run(ctx, choices, nil)
	t.secrets.AddResources(result.Resources)
	return result, nil
}

func (t *packageTrial) step(ctx context.Context, state rendering, s placedStep) (rendering, error) {
	untouched := make([]*resource.Resource, len(state.resources))
	for i, r := range state.resources {
		untouched[i] = r.Clone()
	}
	result, err := t.render(ctx, state)
	if err != nil {
		return state, err
	}
	o := outcome{complete: result.Err == nil, print: func() ([]byte, error) {
		var text bytes.Buffer
		err := resource.WriteDocuments(&text, result.Resources)
		return text.Bytes(), err
	}}
	if state.resources = result.Resources; result.Err != nil {
		state.resources, o.problems = untouched, []string{failureOf(result)}
	}
	for _, r := range result.Resources {
		value, err := object.FromGo(r.Root.Value())
		if err != nil {
			return state, fmt.Errorf("%s: %w", r.Position(), err)
		}
		o.resources = append(o.resources, value.GetStructValue())
	}
	if t.check(ctx, s, o); s.Expect.Idempotent && o.complete {
		err = t.renderAgain(ctx, state, s.at("expect", "idempotent"))
	}
	return state, err
}

// failureOf adds what the step that failed has said.
func failureOf(result render.Outcome) string {
	lines := []string{result.Err.Error()}
	for _, report := range result.Reports {
		if report.Err == nil {
			continue
		}
		for _, said := range report.Results {
			lines = append(lines, said.Message)
		}
		lines = append(lines, report.Stderr)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func (t *packageTrial) renderAgain(ctx context.Context, first rendering, p place) error {
	second, err := t.copyOf(ctx, first, nil)
	if err != nil {
		return err
	}
	result, err := t.render(ctx, second)
	if err != nil {
		return err
	} else if result.Err != nil {
		return fmt.Errorf("%s: a second render fails: %s", p, failureOf(result))
	}
	changes, err := second.pkg.Tree.Changes(result.Resources)
	if err != nil || len(changes) == 0 {
		return err
	}
	var diff strings.Builder
	err = frontend.WriteDiff(&diff, sensitive.Diff{}, second.pkg.Tree, changes)
	t.failf("%s: a second render changes the package:\n%s", p, &diff)
	return err
}
