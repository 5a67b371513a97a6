package frontend

import (
	"context"
	"path"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

// Subject is what a plan is made for: a package's steps or those of Compositions, and their locks.
type Subject struct {
	Steps []plan.Step
	// Packages have the schemas of what Compositions compose.
	Packages []xrender.Package
	// Lock is what holds in the subject's folder, or nil.
	Lock *plan.Lock
	// LockFiles are that of the folder, which may be absent, and those that subpackages have.
	LockFiles []LockFile
	// OwnsLock is set if no other steps share the locks, so that an unused entry is stale.
	OwnsLock bool
}

// LoadPackage reads a package and its locks.
func (o *Options) LoadPackage(ctx context.Context, out Console, dir string) (*render.Package, Subject, error) {
	return o.LoadCopy(ctx, out, dir, "")
}

// LoadCopy is [Options.LoadPackage] for a copy, whose steps find their functions' folders from the original.
func (o *Options) LoadCopy(ctx context.Context, out Console, dir, original string) (*render.Package, Subject, error) {
	return o.loadPackage(ctx, out, dir, original, lockAbove)
}

func (o *Options) loadPackage(ctx context.Context, out Console, dir, original string, above func(dir string) (*plan.Lock, error)) (*render.Package, Subject, error) {
	out.Busy("reading " + dir)
	pkg, err := render.Load(ctx, dir, render.Options{ImagePrefix: o.Prefix(), CopyOf: original})
	if err != nil {
		return nil, Subject{}, err
	}
	outer, err := above(pkg.Tree.Dir)
	if err != nil {
		return pkg, Subject{}, err
	}
	s, err := subjectUnder(outer, pkg.Tree.ReadText, pkg.Tree.Dir, pkg.Steps())
	s.OwnsLock = true
	if err == nil {
		err = s.addSubpackageLocks(pkg)
	}
	return pkg, s, err
}

// addSubpackageLocks gives each step the lock that it has in a run from its own folder.
func (s *Subject) addSubpackageLocks(pkg *render.Package) error {
	inForce, stepDirs := map[string]*plan.Lock{".": s.Lock}, pkg.StepPackages()
	var lockOf func(dir string) (*plan.Lock, error)
	lockOf = func(dir string) (*plan.Lock, error) {
		if lock, known := inForce[dir]; known {
			return lock, nil
		}
		outer, err := lockOf(path.Dir(dir))
		if err != nil {
			return nil, err
		}
		file, err := readLockFile(pkg.Tree.ReadText, pkg.Tree.Dir, path.Join(dir, v1alpha1.LockFileName), outer)
		inForce[dir] = file.InForce
		if file.Stored == nil {
			return file.InForce, err
		}
		for i, stepDir := range stepDirs {
			if stepDir == dir || strings.HasPrefix(stepDir, dir+"/") {
				file.Below = append(file.Below, s.Steps[i])
			}
		}
		s.LockFiles = append(s.LockFiles, file)
		return file.InForce, nil
	}
	for i, dir := range stepDirs {
		lock, err := lockOf(dir)
		if err != nil {
			return err
		}
		if lock != s.Lock {
			s.Steps[i].Lock = lock
		}
	}
	return nil
}

// TreeSubject returns steps with the lock of a tree's folder.
func TreeSubject(tree *resource.Tree, steps []plan.Step) (Subject, error) {
	return newSubject(tree.ReadText, tree.Dir, steps)
}

func newSubject(read textReader, dir string, steps []plan.Step) (Subject, error) {
	outer, err := lockAbove(dir)
	if err != nil {
		return Subject{}, err
	}
	return subjectUnder(outer, read, dir, steps)
}

func subjectUnder(outer *plan.Lock, read textReader, dir string, steps []plan.Step) (Subject, error) {
	file, err := readLockFile(read, dir, v1alpha1.LockFileName, outer)
	file.Below = steps
	return Subject{Steps: steps, Lock: file.InForce, LockFiles: []LockFile{file}}, err
}
