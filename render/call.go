package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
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
	return call(ctx, step, choice, resources, "", &sensitive.Values{})
}

// call runs a step. If it fails, the resources may have been edited in part.
func call(ctx context.Context, step Step, choice plan.Choice, resources []*resource.Resource, dir string, secrets *sensitive.Values) ([]*resource.Resource, Report) {
	start := time.Now()
	config, configErr := step.currentConfig(resources)
	if due, err := step.isDue(ctx, resources); !due || configErr != nil {
		if err = errors.Join(configErr, err); err != nil {
			secrets.AddResources(resources)
		}
		return resources, Report{Step: step, Choice: choice, Duration: time.Since(start), Skipped: err == nil, Err: secrets.Error(err)}
	}
	list := &function.ResourceList{Config: config, Dir: dir}
	for _, r := range resources {
		if !step.selects(r) {
			continue
		}
		if step.Validator {
			r = r.Clone()
		}
		list.Items = append(list.Items, r)
	}
	sent := slices.Clone(list.Items)
	selected := setOf(sent)
	kptfiles := kptfilePaths(sent)

	fn, err := choice.KRM(ctx)
	if err == nil {
		err = secrets.Process(ctx, fn, list, resources)
	}
	if step.Validator && errors.Is(err, function.ErrNoItems) {
		err = nil
	}
	if err == nil && !step.Validator {
		for kptfile, path := range kptfiles {
			kptfile.Path = path
		}
		err = step.place(list.Items, selected)
	}
	report := Report{Step: step, Choice: choice, Results: list.Results, Stderr: list.Stderr, Err: err}
	if len(sent) == 0 && len(resources) > 0 {
		report.Results = append(report.Results, function.Result{Severity: kpt.SeverityWarning, Message: "the step's selectors match no resource"})
	}
	if err == nil && !step.Validator && !slices.Equal(sent, list.Items) {
		report.Deleted = deleted(sent, list.Items)
		if len(step.Spec.Selectors)+len(step.Spec.Exclude) == 0 {
			resources = list.Items
		} else {
			resources = merge(resources, list.Items, selected)
		}
	}
	report.Duration = time.Since(start)
	return resources, report
}

// kptfilePaths returns where the Kptfiles are. Under any other name one would end its package.
func kptfilePaths(resources []*resource.Resource) map[*resource.Resource]string {
	paths := map[*resource.Resource]string{}
	for _, r := range resources {
		if r.IsKptfile() {
			paths[r] = r.Path
		}
	}
	return paths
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

// place checks a function's output, and gives new resources a package and a file.
func (s Step) place(output []*resource.Resource, sent resourceSet) error {
	type spot struct {
		pkg, path string
		index     int
	}
	err := parallel.EachIfMany(len(output), func(i int) error {
		if err := output[i].Validate(); err != nil {
			return fmt.Errorf("in its output, %s: %w", cmp.Or(output[i].Position(), "an item"), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	taken := make(map[spot]*resource.Resource, len(output))
	for _, r := range output {
		if r.Package == "" {
			r.Package = s.Package
		}
		needsOwnSpot := r.Index != resource.NoIndex
		if r.Path == "" {
			if sent[r] {
				continue // it came from a stream that gave it none
			}
			r.Path, needsOwnSpot = path.Join(s.configDir(), r.DefaultPath()), r.Name() != ""
		}
		r.Path = resource.CleanPath(r.Path)
		if err := resource.CheckPath(r.Path); err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		if s.Package != "." && r.Package != s.Package && !strings.HasPrefix(r.Package, s.Package+"/") {
			return fmt.Errorf("%s: it was moved out of the package %s", r, s.Package)
		}
		at := spot{r.Package, r.Path, r.Index}
		if other := taken[at]; other != nil && needsOwnSpot {
			return fmt.Errorf("%s and %s both claim %s at index %d", other, r, r.File(), max(r.Index, 0))
		}
		taken[at] = r
	}
	return nil
}

// configDir is where new resources go: as in kpt, beside the step's config file,
// or above a folder named "functions".
func (s Step) configDir() string {
	if s.Config == nil {
		return "."
	}
	dir := path.Dir(s.Config.Path)
	if path.Base(dir) == "functions" {
		return path.Dir(dir)
	}
	return dir
}
