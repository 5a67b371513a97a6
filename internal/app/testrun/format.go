package testrun

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const testKind = "Test"

// Test is one document of a test file. Its paths are relative to that file.
type Test struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Package    string `json:"package,omitempty"`

	// XR, and each of Observed, is a path or an object.
	XR            any      `json:"xr,omitempty"`
	Composition   string   `json:"composition,omitempty"`
	Functions     string   `json:"functions,omitempty"`
	XRD           string   `json:"xrd,omitempty"`
	CRDs          []string `json:"crds,omitempty"`
	Providers     []string `json:"providers,omitempty"`
	Credentials   []string `json:"credentials,omitempty"`
	Observed      []any    `json:"observed,omitempty"`
	Settle        *bool    `json:"settle,omitempty"`
	Validate      string   `json:"validate,omitempty"`
	FailOnDelete  bool     `json:"failOnDelete,omitempty"`
	FailOnWarning bool     `json:"failOnWarning,omitempty"`

	// Step is the first one, which each of Changes follows.
	Step
	Changes []Step `json:"changes,omitempty"`
}

// Step changes the inputs, and says what is to come of that.
type Step struct {
	// Patch is a JSON merge patch for the XR.
	Patch map[string]any `json:"patch,omitempty"`
	// Each of Required is a path or an object.
	Required []any          `json:"required,omitempty"`
	Context  map[string]any `json:"context,omitempty"`
	Mocks    []mock.Mock    `json:"mocks,omitempty"`
	// Files are written into a copy of the package.
	Files  map[string]string `json:"files,omitempty"`
	Expect Expect            `json:"expect,omitzero"`
}

// Expect is what must hold after a step.
type Expect struct {
	XR         map[string]any    `json:"xr,omitempty"`
	Conditions map[string]string `json:"conditions,omitempty"`
	Resources  []map[string]any  `json:"resources,omitempty"`
	Absent     []mock.Match      `json:"absent,omitempty"`
	CEL        []string          `json:"cel,omitempty"`
	Failure    string            `json:"failure,omitempty"`
	Golden     string            `json:"golden,omitempty"`
	Idempotent bool              `json:"idempotent,omitempty"`
}

// needsOutput reports whether it expects anything but a failure.
func (e Expect) needsOutput() bool {
	return len(e.XR)+len(e.Conditions)+len(e.Resources)+len(e.Absent)+len(e.CEL) > 0 || e.Golden != "" || e.Idempotent
}

// placedStep is a step, with where it is written.
type placedStep struct {
	Step
	place
}

// place is a part of a test file.
type place struct {
	file string
	tree *yamltree.Node
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.tree.Line()) }

// at goes down by keys, as far as they exist.
func (p place) at(keys ...string) place {
	for _, key := range keys {
		if next := p.tree.Get(key); next != nil {
			p.tree = next
		}
	}
	return p
}

func (p place) item(i int) place {
	if next := p.tree.Item(i); next != nil {
		p.tree = next
	}
	return p
}

func (t *Test) steps(p place) []placedStep {
	steps := []placedStep{{t.Step, p}}
	for i, change := range t.Changes {
		steps = append(steps, placedStep{change, p.at("changes").item(i)})
	}
	return steps
}

// decodeStrictly also refuses a repeated key inside an object, where it would hide an expectation.
func decodeStrictly(p place, into any) (err error) {
	if err := p.tree.DecodeStrict(into); err != nil {
		return resource.AtFile(p.file, err)
	}
	p.tree.WalkWritten(func(_ []yamltree.PathStep, n *yamltree.Node) bool {
		if repeats := n.Repeats(); len(repeats) > 0 {
			err = fmt.Errorf("%s:%d: %q is given twice", p.file, repeats[0].Line, repeats[0].Key)
		}
		return err == nil
	})
	return err
}

// Decode reads a test, and refuses one that could pass for the wrong reason.
func Decode(d manifest.Document) (*Test, error) {
	if id := object.Identify(d.Object); id.APIVersion != v1alpha1.APIVersion || id.Kind != testKind {
		return nil, fmt.Errorf("%s: want kind %s of %s, not kind %q of apiVersion %q", d.Position(), testKind, v1alpha1.APIVersion, id.Kind, id.APIVersion)
	}
	t, p := &Test{}, place{d.File, d.Tree}
	if err := decodeStrictly(p, t); err != nil {
		return nil, err
	}
	ofPackage := Test{APIVersion: t.APIVersion, Kind: t.Kind, Name: t.Name, Package: t.Package, Step: t.Step, Changes: t.Changes}
	switch {
	case t.Name == "":
		return nil, fmt.Errorf("%s: the test needs a name", p)
	case t.Package != "" && !reflect.DeepEqual(*t, ofPackage):
		return nil, fmt.Errorf("%s: the test of a package takes only name, package, files, expect and changes", p)
	case t.Package == "" && (t.XR == nil || t.Composition == ""):
		return nil, fmt.Errorf("%s: the test needs an xr and a composition, or a package", p)
	}
	steps := t.steps(p)
	for i, s := range steps {
		if err := t.checkStep(s.Step, i == len(steps)-1); err != nil {
			return nil, fmt.Errorf("%s: %w", s.place, err)
		}
	}
	return t, nil
}

func (t *Test) checkStep(s Step, last bool) error {
	e := s.Expect
	unnamed := func(o map[string]any) bool { return o["kind"] == nil && o[resourceNameKey] == nil }
	switch {
	case last && !e.needsOutput() && e.Failure == "":
		return errors.New("this checks nothing; say what to expect")
	case slices.ContainsFunc(e.Resources, unnamed):
		return errors.New("each of expect.resources needs a kind or a resourceName")
	case slices.Contains(e.Absent, mock.Match{}):
		return errors.New("each of expect.absent needs a resourceName, an apiVersion, a kind, a namespace or a name")
	case t.Package == "" && (len(s.Files) > 0 || e.Idempotent):
		return errors.New("files and expect.idempotent are for a package")
	case t.Package != "" && len(s.Patch)+len(s.Required)+len(s.Context)+len(s.Mocks)+len(e.XR)+len(e.Conditions) > 0:
		return errors.New("patch, required, context, mocks, expect.xr and expect.conditions are for a Composition")
	case t.Package != "" && slices.ContainsFunc(e.Absent, func(m mock.Match) bool { return m.ResourceName != "" }):
		return errors.New("a package's resources have no resourceName")
	case t.Settle != nil && !*t.Settle && len(s.Mocks) > 0:
		return errors.New("mocks need settle")
	}
	return nil
}
