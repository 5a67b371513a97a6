package frontend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

// Subject is what a plan is made for: a package's steps or those of Compositions, and their lock.
type Subject struct {
	Steps    []plan.Step
	LockPath string
	Lock     *plan.Lock // nil if there is none
	// OwnsLock is set if no other steps share the lock, so that an unused entry is stale.
	OwnsLock bool
}

// LoadPackage reads a package and its lock.
func (o *Options) LoadPackage(ctx context.Context, out Console, dir string) (*render.Package, Subject, error) {
	out.Busy("reading " + dir)
	pkg, err := render.Load(ctx, dir, render.Options{ImagePrefix: o.Prefix()})
	if err != nil {
		return nil, Subject{}, err
	}
	s, err := TreeSubject(pkg.Tree, pkg.Steps())
	s.OwnsLock = true
	return pkg, s, err
}

// TreeSubject returns steps with the lock of a tree.
func TreeSubject(tree *resource.Tree, steps []plan.Step) (Subject, error) {
	text, err := tree.ReadText(v1alpha1.LockFileName)
	return newSubject(tree.Dir, steps, text, err)
}

// CompositionSubject returns steps with the lock of a file or folder of Compositions.
func CompositionSubject(compositions string, steps []plan.Step) (Subject, error) {
	dir := LockDir(compositions)
	name := filepath.Join(dir, v1alpha1.LockFileName)
	if err := limit.Regular(name); err != nil {
		return Subject{}, err
	}
	text, err := resource.ReadText(name)
	return newSubject(dir, steps, text, err)
}

func newSubject(dir string, steps []plan.Step, lockText string, readErr error) (Subject, error) {
	s := Subject{Steps: steps, LockPath: filepath.Join(dir, v1alpha1.LockFileName)}
	if errors.Is(readErr, fs.ErrNotExist) {
		return s, nil
	} else if readErr != nil {
		return s, readErr
	}
	s.Lock = &plan.Lock{}
	if err := format.Decode(v1alpha1.LockFileName, lockText, v1alpha1.LockKind, s.Lock); err != nil {
		return s, fmt.Errorf("%w\n  mend the file, or delete it and run \"fnpipe lock\"", err)
	}
	return s, nil
}

// LockDir returns compositions if that is a folder, and otherwise the folder that it is in.
func LockDir(compositions string) string {
	if info, err := os.Stat(compositions); err == nil && info.IsDir() {
		return compositions
	}
	return filepath.Dir(compositions)
}
