package testrun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

const (
	upboundAPIVersion = "meta.dev.upbound.io/v1alpha1"
	upboundKind       = "CompositionTest"
)

// upboundTest is a CompositionTest. Its paths are relative to its project.
type upboundTest struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Metadata   map[string]any `json:"metadata"`
	Spec       struct {
		// TimeoutSeconds allows for containers to start, and gives way to --timeout.
		TimeoutSeconds          int              `json:"timeoutSeconds"`
		Validate                bool             `json:"validate"`
		XR                      map[string]any   `json:"xr"`
		XRPath                  string           `json:"xrPath"`
		XRD                     map[string]any   `json:"xrd"`
		XRDPath                 string           `json:"xrdPath"`
		Composition             map[string]any   `json:"composition"`
		CompositionPath         string           `json:"compositionPath"`
		FunctionCredentialsPath string           `json:"functionCredentialsPath"`
		ObservedResources       []any            `json:"observedResources"`
		ExtraResources          []any            `json:"extraResources"`
		Context                 map[string]any   `json:"context"`
		AssertResources         []map[string]any `json:"assertResources"`
	} `json:"spec"`
}

func decodeUpbound(p place) (*upboundTest, error) {
	test := &upboundTest{}
	if err := decodeStrictly(p, test); err != nil {
		return nil, err
	}
	switch spec := test.Spec; {
	case test.APIVersion != upboundAPIVersion:
		return nil, fmt.Errorf("%s: this release reads a %s of %s, not of %q", p, upboundKind, upboundAPIVersion, test.APIVersion)
	case p.tree.Get("metadata", "name").Text() == "":
		return nil, fmt.Errorf("%s: the test needs a metadata.name", p)
	case (len(spec.XR) == 0) == (spec.XRPath == ""), (len(spec.Composition) == 0) == (spec.CompositionPath == ""), len(spec.XRD) > 0 && spec.XRDPath != "":
		return nil, fmt.Errorf("%s: give one of xr and xrPath, one of composition and compositionPath, and at most one of xrd and xrdPath", p)
	case len(spec.AssertResources) == 0:
		return nil, fmt.Errorf("%s: this checks nothing; give assertResources", p)
	case slices.ContainsFunc(spec.AssertResources, func(o map[string]any) bool { return o["kind"] == nil }):
		return nil, fmt.Errorf("%s: each of assertResources needs a kind", p)
	}
	return test, nil
}

// runUpbound makes one pass, as "up test run" does.
func (t *trial) runUpbound(ctx context.Context, test *upboundTest, p place) (err error) {
	spec, project := test.Spec, frontend.FindProject(p.file)
	p = p.at("spec")
	files := resolver{runner: t.runner, dir: filepath.Dir(project)}
	sources := xrender.Sources{
		Project: project, Compositions: files.path(spec.CompositionPath), Definitions: files.paths(spec.XRDPath),
		Credentials: files.paths(spec.FunctionCredentialsPath),
	}
	lockedAt := cmp.Or(sources.Compositions, files.dir)
	if len(spec.Composition) > 0 {
		if sources.Compositions, err = t.writeInline("composition.yaml", spec.Composition); err != nil {
			return err
		}
	}
	if len(spec.XRD) > 0 {
		path, err := t.writeInline("xrd.yaml", spec.XRD)
		if err != nil {
			return err
		}
		sources.Definitions = []string{path}
	}
	var composite any = spec.XRPath
	if spec.XRPath == "" {
		composite = spec.XR
	}
	composites := files.objects([]any{composite}, p.at("xr"))
	c := xrender.Case{Observed: files.objects(spec.ObservedResources, p.at("observedResources")), Required: files.objects(spec.ExtraResources, p.at("extraResources"))}
	if files.err != nil {
		return files.err
	} else if len(composites) != 1 {
		return fmt.Errorf("%s: a test takes one XR, and this holds %d objects", p.at("xrPath"), len(composites))
	}
	c.Composite = composites[0]
	step := placedStep{Step{Context: spec.Context}, p}
	if err := t.change(&c, step); err != nil {
		return err
	}
	rig, err := t.rig(ctx, sources, lockedAt)
	if err != nil {
		return err
	}
	options := xrender.Options{Validation: xrender.Ignore}
	if spec.Validate {
		options.Validation = xrender.Strict
	}
	end, err := t.reconcile(ctx, rig, c, options)
	if err != nil {
		return err
	}
	if t.check(ctx, step, outcomeOf(end, &Test{}, Expect{})); len(end.Objects) > 0 {
		for i, want := range spec.AssertResources {
			t.expectObject(p.at("assertResources").item(i), want, end.Objects)
		}
	}
	return nil
}

// writeInline gives an object the file that a catalog is read from.
func (t *trial) writeInline(name string, o map[string]any) (string, error) {
	path, err := t.scratchPath(name)
	if err != nil {
		return "", err
	}
	data, err := json.Marshal(o)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, data, 0o600)
}
