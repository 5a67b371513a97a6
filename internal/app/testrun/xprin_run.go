package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
	"github.com/fnpipe/fnpipe/internal/xr/xproject"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/resource"
)

// runTest makes one pass, as xprin does with "crossplane render --include-full-xr".
func (s *suiteRun) runTest(ctx context.Context, t *trial, test *xprinTest) error {
	scope := &xprinScope{Repositories: s.repositories, Inputs: test.Inputs, Tests: s.finished}
	if err := s.expandTest(test, scope); err != nil {
		return err
	}
	switch in, patches := test.Inputs, test.Patches; {
	case (in.XR == "") == (in.Claim == "") || in.Composition == "" || in.Functions == "":
		return errors.New("the inputs need a composition, functions, and one of xr and claim")
	case patches.ConnectionSecret == nil && patches.ConnectionSecretName+patches.ConnectionSecretNamespace != "":
		return errors.New("a connection Secret's name or namespace needs connection-secret: true")
	case test.hasHooks() && !s.AllowHooks:
		return errors.New("its hooks are programs of this machine, which need --allow-exec")
	}
	lockedAt, err := s.locate(test.Inputs.Composition)
	if err == nil {
		err = s.placeInputs(t, test)
	}
	if scope.Inputs = test.Inputs; err == nil {
		err = s.runHooks(ctx, t, test.Hooks.PreTest, scope)
	}
	if err != nil {
		return err
	}
	objects, err := s.render(ctx, t, test, lockedAt)
	if err != nil {
		return err
	}
	invalid := slices.Clone(t.Failures)
	s.assert(t, test, objects)
	if test.ID != "" || len(test.Hooks.PostTest) > 0 {
		if scope.Outputs, err = s.writeOutputs(objects, invalid, t.Failures[len(invalid):]); err != nil {
			return err
		}
		s.finished[test.ID] = scope
	}
	return s.runHooks(ctx, t, test.Hooks.PostTest, scope)
}

func (s *suiteRun) locate(given string) (string, error) {
	if given = withHome(given); filepath.IsAbs(given) && isInside(s.artifacts, given) {
		return filepath.Clean(given), nil
	}
	files := resolver{runner: s.runner, dir: filepath.Dir(s.file)}
	path := files.path(given)
	return path, files.err
}

// placeInputs resolves each path. A test with hooks gets copies, which they may edit.
func (s *suiteRun) placeInputs(t *trial, test *xprinTest) (err error) {
	copies := 0
	put := func(given, dir, name string) string {
		if given == "" || err != nil {
			return given
		}
		var path, target string
		if path, err = s.locate(given); err != nil || !test.hasHooks() {
			return path
		}
		copies++
		if target, err = t.scratchPath(filepath.Join(cmp.Or(dir, strconv.Itoa(copies)), cmp.Or(name, filepath.Base(path)))); err == nil {
			err = copyPath(path, target)
		}
		return target
	}
	for _, path := range test.paths() {
		*path = put(*path, "", "")
	}
	for i, path := range test.Inputs.CRDs {
		test.Inputs.CRDs[i] = put(path, "crds", fmt.Sprintf("%d-%s", i, filepath.Base(path)))
	}
	for key, path := range test.Inputs.ContextFiles {
		test.Inputs.ContextFiles[key] = put(path, "", "")
	}
	return err
}

func copyPath(from, to string) error {
	if paths.IsDir(from) {
		return os.CopyFS(to, os.DirFS(from))
	}
	text, err := resource.ReadText(from)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, []byte(text), 0o600))
}

func (s *suiteRun) runHooks(ctx context.Context, t *trial, hooks []xprinHook, scope *xprinScope) error {
	for i, hook := range hooks {
		name := cmp.Or(hook.Name, strconv.Itoa(i+1))
		script, err := s.expand(hook.Run, scope)
		if err != nil || script == "" {
			return fmt.Errorf("hook %q: %w", name, cmp.Or(err, errors.New("it has nothing to run")))
		}
		// A hook may print a Secret before any pipeline has seen it.
		for _, path := range []string{scope.Inputs.FunctionCredentials, scope.Inputs.ExtraResources, scope.Inputs.ObservedResources} {
			given, _ := manifest.Read(path, false) // The render reports what cannot be read.
			for _, d := range given {
				t.learn(object.Overlay(object.Strings("kind", "Secret"), d.Object))
			}
		}
		limited, cancel := context.WithTimeout(ctx, s.Timeout)
		var log process.Log
		cmd := process.Command(limited, "sh", "-c", script)
		cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(s.file), &log, &log
		if err = cmd.Run(); err != nil && limited.Err() != nil {
			err = fmt.Errorf("timed out after %s; raise --timeout", s.Timeout)
		}
		cancel()
		if output := t.secrets.Output(log.String()); err != nil {
			return fmt.Errorf("hook %q: %w\n%s", name, err, output)
		} else if output != "" {
			t.notef("hook %q:\n%s", name, output)
		}
	}
	return nil
}

// render returns the XR and what it composes. If the test names CRDs, it holds each object to them.
func (s *suiteRun) render(ctx context.Context, t *trial, test *xprinTest, lockedAt string) (_ []*structpb.Struct, err error) {
	in := test.Inputs
	sources := xrender.Sources{Compositions: in.Composition, Functions: in.Functions, Definitions: listOf(test.Patches.XRD), Credentials: listOf(in.FunctionCredentials)}
	for _, path := range in.CRDs {
		if packages, err := xproject.Packages(path); err == nil && len(packages) > 0 && xrender.NamesFile(path) {
			sources.Providers = append(sources.Providers, path)
		} else {
			sources.CRDs = append(sources.CRDs, path)
		}
	}
	c, err := test.readCase()
	if err != nil {
		return nil, err
	}
	// A hook may have rewritten any file, so nothing is shared with other tests.
	rig, err := s.open(ctx, sources, lockedAt)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rig.Close()) }()
	end, err := t.reconcile(ctx, rig, c, xrender.Options{Validation: xrender.Ignore})
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(end.Objects) && len(in.CRDs) > 0; i++ {
		o := end.Objects[i]
		if i == 0 { // Where the references stand depends on an XRD that the render may not have had.
			o = object.Set(object.Set(o, nil, "spec", "resourceRefs"), object.Field(c.Composite.Object, "spec", "crossplane"), "spec", "crossplane")
		}
		faults, known, err := rig.Check(ctx, o)
		if err != nil {
			return nil, err
		} else if !known {
			faults = append(faults, "crds has no schema for its kind")
		}
		for _, fault := range faults {
			t.failf("refused: %s: %s", object.Identify(o), fault)
		}
	}
	return end.Objects, end.Err
}

// listOf returns a list of one path, or of none.
func listOf(path string) []string {
	if path == "" {
		return nil
	}
	return []string{path}
}

func (t *xprinTest) readCase() (c xrender.Case, err error) {
	read := func(path string) (found documents) {
		if path != "" && err == nil {
			found, err = xrender.ReadObjects(path)
		}
		return found
	}
	in := t.Inputs
	composites := read(cmp.Or(in.XR, in.Claim))
	if c.Observed, c.Required = read(in.ObservedResources), read(in.ExtraResources); err != nil {
		return c, err
	} else if len(composites) != 1 {
		return c, fmt.Errorf("a test takes one XR or claim, and %s holds %d objects", cmp.Or(in.XR, in.Claim), len(composites))
	}
	c.Composite, c.Context = composites[0], &structpb.Struct{Fields: object.Fields{}}
	if claim := c.Composite.Object; in.Claim != "" {
		var assumed crossplane.Definition
		assumed.Spec.Names.Kind = "X" + object.Identify(claim).Kind
		c.Composite.Object = xrender.CompositeFor(claim, &assumed)
	}
	if p := t.Patches; p.ConnectionSecret != nil && *p.ConnectionSecret {
		uid := memory.UID(object.Identify(c.Composite.Object))
		ref := object.Strings("name", cmp.Or(p.ConnectionSecretName, uid), "namespace", cmp.Or(p.ConnectionSecretNamespace, "default"))
		c.Composite.Object = object.Set(object.SetText(c.Composite.Object, uid, "metadata", "uid"), structpb.NewStructValue(ref), "spec", "writeConnectionSecretToRef")
	}
	for key, path := range in.ContextFiles {
		text, err := resource.ReadText(path)
		if err == nil {
			c.Context.Fields[key], err = manifest.ParseValue([]byte(text))
		}
		if err != nil {
			return c, fmt.Errorf("context-files: %s: %w", key, err)
		}
	}
	for key, text := range in.ContextValues {
		if c.Context.Fields[key], err = manifest.ParseValue([]byte(text)); err != nil {
			return c, fmt.Errorf("context-values: %s: %w", key, err)
		}
	}
	return c, nil
}

// writeOutputs writes the files that hooks and later tests read.
func (s *suiteRun) writeOutputs(objects []*structpb.Struct, invalid, failed []string) (*xprinOutputs, error) {
	dir, err := os.MkdirTemp(s.artifacts, "")
	if err != nil {
		return nil, err
	}
	write := func(name string, data []byte) string {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		return filepath.Join(dir, name)
	}
	all, err := xrender.Print(objects)
	out := &xprinOutputs{
		Render: write("rendered.yaml", all), RenderCount: len(objects), Rendered: map[string]string{},
		Validate: write("validate.txt", []byte(strings.Join(invalid, "\n"))), Assertions: write("assertions.txt", []byte(strings.Join(failed, "\n"))),
	}
	for i, o := range objects {
		data, _ := manifest.Marshal(o) // Printing them all has reported any fault.
		if out.Rendered[xprinName(o)] = write(fmt.Sprintf("rendered-%d.yaml", i), data); i == 0 {
			out.XR = write("xr.yaml", data)
		}
	}
	return out, err
}
