package testrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Init settles the XR of a test that has only its inputs, and writes a test of what that composes
// into the working folder. It overwrites nothing.
func Init(ctx context.Context, composite string, test Test, options Options) (file string, _ error) {
	file = strings.TrimSuffix(filepath.Base(composite), filepath.Ext(composite)) + "_test.yaml"
	test.APIVersion, test.Kind, test.XR = v1alpha1.APIVersion, testKind, composite
	r := &runner{Options: options}
	result := r.try(ctx, file, func(ctx context.Context, t *trial) error { return t.describe(ctx, &test, file) })
	if err := r.closeRigs(); err != nil {
		return "", err
	} else if len(result.Failures) > 0 {
		return "", errors.New(strings.Join(result.Failures, "\n"))
	}
	data, err := format.Encode(test)
	if err != nil {
		return "", err
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	_, err = out.Write(data)
	return file, errors.Join(err, out.Close())
}

// describe makes a test expect what its inputs give.
func (t *trial) describe(ctx context.Context, test *Test, file string) error {
	tree, err := yamltree.FromValue(test)
	if err != nil {
		return err
	}
	rig, c, err := t.prepare(ctx, test, place{file, tree})
	if err == nil {
		err = t.change(&c, placedStep{test.Step, place{file, tree}})
	}
	if err != nil {
		return err
	}
	end, err := t.reconcile(ctx, rig, c, xrender.Options{Settle: true})
	if err != nil {
		return err
	}
	o := outcomeOf(end, test, Expect{})
	if len(o.problems) > 0 {
		return fmt.Errorf("a test of this would fail: %s", strings.Join(o.problems, "\n"))
	}
	test.Name = object.Identify(c.Composite.Object).Name + " becomes ready"
	test.Expect.Conditions = map[string]string{"Ready": "True"}
	for _, r := range o.resources {
		test.Expect.Resources = append(test.Expect.Resources, map[string]any{"kind": object.Identify(r).Kind, resourceNameKey: resourceName(r)})
	}
	return nil
}
