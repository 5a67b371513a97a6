package testrun

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/resource"
)

type foundFile struct {
	File
	tasks []*task
}

// find reads each file that is named, and each in a folder that has a test's name.
func (r *runner) find(paths []string) (found []foundFile, _ error) {
	seen := map[string]bool{}
	for _, path := range paths {
		path = filepath.Clean(path)
		if filepath.Base(path) == "..." { // as go test and xprin spell "at any depth"
			path = filepath.Dir(path)
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		names := []string{path}
		if info.IsDir() {
			if names, err = testFilesIn(path); err != nil {
				return nil, err
			}
		}
		for _, name := range names {
			if !seen[name] {
				seen[name], found = true, append(found, r.load(name, !info.IsDir()))
			}
		}
	}
	return found, nil
}

func testFilesIn(dir string) (names []string, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch name := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			below, err := testFilesIn(name)
			if err != nil {
				return nil, err
			}
			names = append(names, below...)
		case isNamedFor("test", name) || isNamedFor("xprin", name):
			if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() { // Reading it reports a broken link.
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// isNamedFor reports whether a file is WORD.yaml or NAME_WORD.yaml.
func isNamedFor(word, file string) bool {
	extension := filepath.Ext(file)
	return slices.Contains(manifest.Extensions, extension) && strings.HasSuffix("_"+strings.TrimSuffix(filepath.Base(file), extension), "_"+word)
}

// load gives a file that cannot be read one test, which fails.
func (r *runner) load(name string, named bool) foundFile {
	f := foundFile{File: File{Path: name}}
	err := r.admit(name)
	if err == nil && isNamedFor("xprin", name) {
		f.tasks, err = r.loadXprin(name)
	} else if err == nil {
		err = r.loadTests(&f, named)
	}
	if err != nil {
		f.tasks = []*task{r.single(filepath.Base(name), func(context.Context, *trial) error { return err })}
	}
	return f
}

// looksLikeTest is lenient, so that a test with one misspelt key fails, and is not passed over.
func looksLikeTest(d manifest.Document) bool {
	id := object.Identify(d.Object)
	return id.Kind == testKind || id.Kind == upboundKind || object.Field(d.Object, "expect") != nil || object.Field(d.Object, "changes") != nil ||
		id.Kind != "OperationTest" && object.Field(d.Object, "spec", "assertResources") != nil
}

func (r *runner) loadTests(f *foundFile, named bool) error {
	text, err := resource.ReadText(f.Path)
	if err != nil {
		return err
	}
	all, err := manifest.Parse(f.Path, []byte(text))
	mayBeOurs := named || strings.Contains(text, "fnpipe.dev/") || strings.Contains(text, upboundKind)
	switch {
	case err != nil && mayBeOurs:
		return err
	case len(all) == 0 && mayBeOurs:
		return fmt.Errorf("%s holds no test", f.Path)
	case !named && !slices.ContainsFunc(all, looksLikeTest):
		f.Foreign = true
		return nil
	}
	first := map[string]string{}
	for _, d := range all {
		name, run, err := r.decode(d)
		if err != nil {
			return err
		} else if other, taken := first[name]; taken {
			return fmt.Errorf("%s: the name %q is already that of the test at %s", d.Position(), name, other)
		}
		if first[name] = d.Position(); r.selects(name) {
			f.tasks = append(f.tasks, r.single(name, run))
		}
	}
	return nil
}

func (r *runner) decode(d manifest.Document) (name string, run func(context.Context, *trial) error, _ error) {
	p := place{d.File, d.Tree}
	if object.Identify(d.Object).Kind == upboundKind {
		test, err := decodeUpbound(p)
		return object.Identify(d.Object).Name, func(ctx context.Context, t *trial) error { return t.runUpbound(ctx, test, p) }, err
	}
	test, err := Decode(d)
	switch {
	case err != nil:
		return "", nil, err
	case test.Package != "":
		return test.Name, func(ctx context.Context, t *trial) error { return t.runPackage(ctx, test, p) }, nil
	}
	return test.Name, func(ctx context.Context, t *trial) error { return t.runComposition(ctx, test, p) }, nil
}

func (r *runner) single(name string, run func(context.Context, *trial) error) *task {
	return &task{run: func(ctx context.Context) []Result { return []Result{r.try(ctx, name, run)} }}
}
