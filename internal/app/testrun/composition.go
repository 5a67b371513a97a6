package testrun

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// rig returns the one for these sources, which every test that has them shares.
func (r *runner) rig(ctx context.Context, sources xrender.Sources, lockedAt string) (*xrender.Rig, error) {
	return r.rigs.Get(fmt.Sprintf("%#v %q", sources, lockedAt), func() (*xrender.Rig, error) { return r.open(ctx, sources, lockedAt) })
}

func (r *runner) open(ctx context.Context, sources xrender.Sources, lockedAt string) (*xrender.Rig, error) {
	read := []string{filepath.Join(paths.Folder(lockedAt), v1alpha1.LockFileName)}
	if sources.Functions == "" && sources.Project == "" {
		sources.Project = frontend.FindProject(lockedAt)
	}
	if sources.Project != "" {
		read = append(read, sources.Project, filepath.Join(filepath.Dir(sources.Project), v1alpha1.LockFileName))
	}
	for _, path := range read {
		if err := r.admit(path); err != nil {
			return nil, err
		}
	}
	return frontend.OpenRig(frontend.WithStepLog(ctx, r.Console), sources, lockedAt, r.NewPlanner)
}

func (r *runner) closeRigs() (err error) {
	for rig := range r.rigs.Values {
		for _, warning := range rig.Warnings() {
			r.Console.Warnf("%s", warning)
		}
		err = errors.Join(err, rig.Close())
	}
	return err
}

// reconcile runs a case, and learns its secrets.
func (t *trial) reconcile(ctx context.Context, rig *xrender.Rig, c xrender.Case, options xrender.Options) (*xrender.End, error) {
	options.Timeout, options.MaxMessageSize = t.Timeout, xfnrpc.DefaultMaxMessage
	end, err := rig.Run(ctx, c, options)
	if err != nil {
		return nil, err
	}
	t.learn(end.Given...)
	t.learn(end.Objects...)
	t.learn(end.Context)
	t.redactors = append(t.redactors, end.Redact)
	for _, warning := range end.Warnings {
		t.notef("warning: %s", warning)
	}
	return end, nil
}

// prepare reads all that a test's first step starts from.
func (t *trial) prepare(ctx context.Context, test *Test, p place) (rig *xrender.Rig, c xrender.Case, err error) {
	files := resolver{runner: t.runner, dir: filepath.Dir(p.file)}
	sources := xrender.Sources{
		Compositions: files.path(test.Composition), Functions: files.path(test.Functions), Definitions: files.paths(test.XRD),
		CRDs: files.paths(test.CRDs...), Credentials: files.paths(test.Credentials...),
	}
	for _, provider := range test.Providers {
		if xrender.NamesFile(provider) {
			provider = files.path(provider)
		}
		sources.Providers = append(sources.Providers, provider)
	}
	composites := files.objects([]any{test.XR}, p.at("xr"))
	if c.Observed = files.objects(test.Observed, p.at("observed")); files.err != nil {
		return nil, c, files.err
	} else if len(composites) != 1 {
		return nil, c, fmt.Errorf("%s: a test takes one XR, and this holds %d objects", p.at("xr"), len(composites))
	}
	c.Composite = composites[0]
	rig, err = t.rig(ctx, sources, sources.Compositions)
	return rig, c, err
}

func (t *trial) runComposition(ctx context.Context, test *Test, p place) error {
	validation, err := xrender.ParseValidation(test.Validate)
	if err != nil {
		return fmt.Errorf("%s: validate: %w", p.at("validate"), err)
	}
	options := xrender.Options{Settle: test.Settle == nil || *test.Settle, ProbeDeletions: test.FailOnDelete, Validation: validation}
	if test.FailOnDelete && !options.Settle && len(test.Observed)+len(test.Changes) == 0 {
		return fmt.Errorf("%s: failOnDelete needs to know what exists; give observed, or settle", p)
	}
	rig, c, err := t.prepare(ctx, test, p)
	if err != nil {
		return err
	}
	for _, step := range test.steps(p) {
		if err := t.change(&c, step); err != nil {
			return err
		}
		if c.After, err = t.reconcile(ctx, rig, c, options); err != nil {
			return err
		}
		if t.check(ctx, step, outcomeOf(c.After, test, step.Expect)); len(t.Failures) > 0 {
			return nil // The later steps would start from the wrong state.
		}
		c.Composite.Object = object.With(c.Composite.Object, "status", nil) // From here on it is the cluster's.
	}
	t.Failures = append(t.Failures, c.After.UnusedMocks...)
	return nil
}

// change applies a step to the inputs.
func (t *trial) change(c *xrender.Case, s placedStep) error {
	patch, patchErr := object.FromGo(s.Patch)
	values, contextErr := object.FromGo(s.Context)
	if err := errors.Join(patchErr, contextErr); err != nil {
		return fmt.Errorf("%s: %w", s.place, err)
	}
	before := object.Identify(c.Composite.Object)
	c.Composite.Object, c.Context = mergePatch(c.Composite.Object, patch.GetStructValue()), object.Overlay(c.Context, values.GetStructValue())
	if c.After != nil && object.Identify(c.Composite.Object) != before {
		return fmt.Errorf("%s: a change cannot give the XR another name, namespace or kind", s.at("patch"))
	}
	for i, m := range s.Mocks {
		if err := c.Mocks.Add(m, s.at("mocks").item(i).String()); err != nil {
			return err
		}
		for _, value := range m.ConnectionDetails {
			t.secrets.Add(value)
		}
	}
	files := resolver{runner: t.runner, dir: filepath.Dir(s.file)}
	c.Required = append(c.Required, files.objects(s.Required, s.at("required"))...)
	return files.err
}

// mergePatch follows RFC 7386: null removes a field, and a list is replaced whole.
func mergePatch(o, patch *structpb.Struct) *structpb.Struct {
	for key, value := range patch.GetFields() {
		if object.IsNull(value) {
			value = nil
		} else if inner := value.GetStructValue(); inner != nil {
			value = structpb.NewStructValue(mergePatch(object.OrEmpty(object.Child(o, key)), inner))
		}
		o = object.With(o, key, value)
	}
	return o
}

func outcomeOf(end *xrender.End, test *Test, e Expect) outcome {
	o := outcome{context: end.Context, warnings: end.Warnings, print: func() ([]byte, error) { return xrender.Print(end.Objects) }}
	if o.complete = len(end.Objects) > 0; o.complete {
		o.xr, o.resources = end.Objects[0], end.Objects[1:]
	}
	ready, stated := e.Conditions["Ready"]
	meantToWait := stated && !strings.EqualFold(ready, "True") && e.Failure == ""
	if end.Err != nil && (!meantToWait || !errors.Is(end.Err, xrender.ErrNeverReady)) {
		o.problems = append(o.problems, end.Err.Error())
	}
	add := func(applies bool, label string, items []string) {
		for i := 0; applies && i < len(items); i++ {
			o.problems = append(o.problems, label+items[i])
		}
	}
	for _, refusal := range end.Refusals {
		o.problems = append(o.problems, "refused: "+refusal.String())
	}
	add(test.FailOnDelete, "would delete ", end.Deleted)
	add(test.FailOnDelete, "would orphan ", end.Orphaned)
	add(test.FailOnDelete, "would hold ", end.Held)
	add(test.FailOnDelete, "cannot tell what would be deleted: ", end.Doubts)
	add(test.FailOnWarning, "failOnWarning: ", end.Warnings)
	o.problems = slices.Compact(o.problems)
	return o
}
