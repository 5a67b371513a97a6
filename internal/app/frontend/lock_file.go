package frontend

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/ignore"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

// LockFile is the lock of one folder. It holds there and below, wherever no nearer lock has an entry.
type LockFile struct {
	// Name is relative to the subject's folder.
	Name, Path string
	// Stored is what the file has, or nil if it is absent. InForce adds the locks above it.
	Stored, InForce *plan.Lock
	// Below are the steps of the folder and of those inside it.
	Below []plan.Step
}

// IsNearest reports whether a file is the one in which to record a step's release.
func (s Subject) IsNearest(file LockFile, step plan.Step) bool {
	return cmp.Or(step.Lock, s.Lock) == file.InForce
}

type textReader func(name string) (string, error)

func readerIn(dir string) textReader {
	return func(name string) (string, error) {
		if err := limit.Regular(filepath.Join(dir, name)); err != nil {
			return "", err
		}
		return resource.ReadText(filepath.Join(dir, name))
	}
}

func readLockFile(read textReader, dir, name string, outer *plan.Lock) (LockFile, error) {
	file := LockFile{Name: name, Path: filepath.Join(dir, name), InForce: outer}
	text, err := read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return file, err
	}
	stored := &plan.Lock{}
	if err := format.Decode(name, text, v1alpha1.LockKind, stored); err != nil {
		return file, fmt.Errorf("%w\n  mend the file, or delete it and run \"fnpipe lock\"", err)
	}
	file.Stored, file.InForce = stored, stored.Over(outer)
	return file, nil
}

// lockAbove returns what the locks of the enclosing folders pin, or nil.
func lockAbove(dir string) (lock *plan.Lock, err error) {
	for _, above := range enclosing(dir) {
		file, err := readLockFile(readerIn(""), "", filepath.Join(above, v1alpha1.LockFileName), nil)
		if err != nil {
			return nil, err
		}
		lock = lock.Over(file.Stored)
	}
	return lock, nil
}

// enclosing lists the folders above one, nearest first, up to the top of its git repository.
// It stops before one such as /tmp, in which anybody may have put a file.
func enclosing(dir string) (dirs []string) {
	dir, err := paths.Real(dir)
	if err != nil {
		return nil
	}
	for _, above := range paths.Upwards(dir)[1:] {
		if ignore.IsRepository(dir) {
			break
		}
		if info, err := os.Stat(above); err != nil || info.Mode()&fs.ModeSticky != 0 {
			break
		}
		dirs, dir = append(dirs, above), above
	}
	return dirs
}

// ManagedAbove returns the Kptfile of an enclosing package that [render.IsManagedByKpt], or "".
func ManagedAbove(dir string) string {
	for _, above := range enclosing(dir) {
		name := filepath.Join(above, kpt.FileName)
		if limit.Regular(name) != nil {
			continue
		}
		if found, err := resource.ReadFile(name); err == nil && len(found) == 1 && render.IsManagedByKpt(found[0]) {
			return name
		}
	}
	return ""
}
