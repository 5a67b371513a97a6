package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/parallel"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
)

// Report is what happened in one step. Its results, stderr and error show no value of a Secret.
type Report struct {
	Step     Step
	Choice   plan.Choice
	Duration time.Duration
	Results  []function.Result
	Stderr   string
	// Deleted names the resources that the step removed, with their files.
	Deleted []string
	// Skipped is set if the step's when was false.
	Skipped bool
	// Cached says that the function was not called, since an earlier run had its result.
	Cached bool
	// Resources are those of the pipeline after the step. Later steps edit them.
	Resources []*resource.Resource
	// Err is nil if the step passed.
	Err error
}

// ExitCode returns the function's exit code, or 1 for any other failure.
func (r Report) ExitCode() int {
	if exit, ok := errors.AsType[*function.ExitError](r.Err); ok {
		return exit.Code
	}
	if r.Err != nil {
		return 1
	}
	return 0
}

// Failure returns the step's error with the step named, or nil.
func (r Report) Failure() error {
	if r.Err == nil {
		return nil
	}
	name := r.Step.Label()
	if r.Step.Name != "" {
		name = fmt.Sprintf("%q (%s)", r.Step.Name, name)
	}
	if r.Step.Position == "" {
		return fmt.Errorf("%s failed: %w", name, r.Err)
	}
	return fmt.Errorf("%s: step %s failed: %w", r.Step.Position, name, r.Err)
}

// Eval runs one step over resources, which it may edit, and returns them as the
// step left them. It treats them as one package.
func Eval(ctx context.Context, step Step, choice plan.Choice, resources []*resource.Resource) ([]*resource.Resource, Report) {
	for _, r := range resources {
		if r.Path != "" {
			r.Package, r.Path = ".", r.File()
		}
	}
	return new(caller).call(ctx, step, choice, resources)
}

// caller holds what the steps of one run share.
type caller struct {
	dir     string
	secrets sensitive.Values
	placer
}

// call runs a step. If it fails, the resources may have been edited in part.
func (c *caller) call(ctx context.Context, step Step, choice plan.Choice, resources []*resource.Resource) ([]*resource.Resource, Report) {
	start := time.Now()
	config, configErr := step.currentConfig(resources)
	if due, err := step.isDue(ctx, resources); !due || configErr != nil {
		if err = errors.Join(configErr, err); err != nil {
			c.secrets.AddResources(resources)
		}
		return resources, Report{Step: step, Choice: choice, Duration: time.Since(start), Skipped: err == nil, Err: c.secrets.Error(err)}
	}
	sent := step.input(resources)
	list := &function.ResourceList{Config: config, Dir: c.dir, Items: slices.Clone(sent)}
	kptfiles := kptfilePaths(sent)

	var incomplete atomic.Bool
	fn, err := choice.KRM(ctx)
	if err == nil {
		err = c.secrets.ProcessAndVisit(ctx, fn, list, resources, func(r *resource.Resource) {
			if r.Validate() != nil {
				incomplete.Store(true)
			}
		})
	}
	if step.Validator && errors.Is(err, function.ErrNoItems) {
		err = nil
	}
	if err == nil && !step.Validator {
		for kptfile, path := range kptfiles {
			kptfile.Path = path
		}
		if incomplete.Load() {
			err = checkComplete(list.Items)
		}
		if err == nil {
			err = c.place(step, sent, list.Items)
		}
	}
	report := Report{Step: step, Choice: choice, Results: list.Results, Stderr: list.Stderr, Err: err}
	if len(sent) == 0 && len(resources) > 0 {
		report.Results = append(report.Results, function.Result{Severity: kpt.SeverityWarning, Message: "the step's selectors match no resource"})
	}
	if err == nil && !step.Validator && !slices.Equal(sent, list.Items) {
		report.Deleted = deleted(sent, list.Items)
		if step.selectsAll() {
			resources = list.Items
		} else {
			resources = merge(resources, list.Items, setOf(sent))
		}
	}
	report.Duration, report.Cached, report.Resources = time.Since(start), list.Cached, resources
	return resources, report
}

// kptfilePaths returns where the Kptfiles are. Under any other name one would end its package.
func kptfilePaths(resources []*resource.Resource) map[*resource.Resource]string {
	paths := map[*resource.Resource]string{}
	for _, r := range parallel.Filter(resources, (*resource.Resource).IsKptfile) {
		paths[r] = r.Path
	}
	return paths
}

func checkComplete(output []*resource.Resource) error {
	for _, r := range output {
		if err := r.Validate(); err != nil {
			return fmt.Errorf("in its output, %s: %w", cmp.Or(r.Position(), "an item"), err)
		}
	}
	return nil
}

func deleted(sent, output []*resource.Resource) (names []string) {
	returned := setOf(output)
	for _, r := range sent {
		if !returned[r] && !r.IsKptfile() { // which stays in its file
			names = append(names, fmt.Sprintf("%s (%s)", r, r.Position()))
		}
	}
	return names
}
