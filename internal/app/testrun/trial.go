package testrun

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

type documents = []manifest.Document

// trial is one test while it runs.
type trial struct {
	*runner
	Result
	secrets sensitive.Values
	// redactors hide what each pipeline saw.
	redactors []func(string) string
	scratch   string
}

// try runs a test, whose error is its last failure.
func (r *runner) try(ctx context.Context, name string, run func(context.Context, *trial) error) Result {
	t, start := &trial{runner: r, Result: Result{Name: name}}, time.Now()
	if err := run(ctx, t); err != nil {
		t.failf("%v", err)
	}
	if t.scratch != "" {
		if err := os.RemoveAll(t.scratch); err != nil {
			t.notef("warning: %v", err)
		}
	}
	for _, messages := range [][]string{t.Failures, t.Notes} {
		for i, message := range messages {
			messages[i] = t.hide(message)
		}
	}
	t.Duration = time.Since(start)
	return t.Result
}

func (t *trial) failf(format string, args ...any) {
	t.Failures = append(t.Failures, strings.TrimRight(fmt.Sprintf(format, args...), "\n"))
}

func (t *trial) notef(format string, args ...any) {
	t.Notes = append(t.Notes, strings.TrimRight(fmt.Sprintf(format, args...), "\n"))
}

func (t *trial) hide(text string) string {
	for _, redact := range t.redactors {
		text = redact(text)
	}
	return t.secrets.Text(text)
}

func (t *trial) learn(objects ...*structpb.Struct) {
	for _, o := range objects {
		t.secrets.AddObject(o)
	}
}

// scratchPath returns a path in a folder that lasts as long as the test.
func (t *trial) scratchPath(name string) (_ string, err error) {
	if t.scratch == "" {
		t.scratch, err = os.MkdirTemp("", "fnpipe-test")
	}
	return filepath.Join(t.scratch, name), err
}

// resolver turns the paths in a test into those to open. It keeps the first error.
type resolver struct {
	*runner
	dir string
	err error
}

func (r *resolver) path(given string) string {
	if given == "" {
		return ""
	}
	if given = paths.From(r.dir, given); r.err == nil {
		r.err = r.admit(given)
	}
	return given
}

func (r *resolver) paths(given ...string) (all []string) {
	for _, path := range given {
		if path != "" {
			all = append(all, r.path(path))
		}
	}
	return all
}

// objects returns those that a list holds, or has the paths of.
func (r *resolver) objects(list []any, p place) (all documents) {
	for i, entry := range list {
		found, err := r.entry(entry, p.item(i))
		if all = append(all, found...); r.err == nil {
			r.err = err
		}
	}
	return all
}

func (r *resolver) entry(entry any, p place) (documents, error) {
	if given, isPath := entry.(string); isPath && given != "" {
		path := r.path(given)
		if r.err != nil {
			return nil, r.err
		}
		return r.documents.Get(path, func() (documents, error) { return xrender.ReadObjects(path) })
	}
	value, err := object.FromGo(entry)
	if err != nil || object.Text(value.GetStructValue(), "kind") == "" {
		return nil, fmt.Errorf("%s: want a path, or an object that has a kind", p)
	}
	return documents{{Object: value.GetStructValue(), File: p.file, Tree: p.tree}}, nil
}
