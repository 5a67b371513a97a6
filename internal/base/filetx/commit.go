// Package filetx changes several files of a folder as one step.
//
// New contents are first written to a staging folder, and then renamed into
// place. A journal lets the next writer finish a commit whose process was killed.
package filetx

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
)

// StagingDir is the folder, directly in the one being changed, that exists during a commit.
const StagingDir = ".fnpipe-write"

// Write is the new state of one file.
type Write struct {
	// Name is relative to the folder, with forward slashes.
	Name   string
	Data   []byte
	Delete bool
	// Expected is the file as it was read, or nil if it is new.
	Expected fs.FileInfo
}

type transaction struct {
	dir     string
	writes  []Write
	madeDir []string
}

func (t *transaction) target(i int) string {
	return filepath.Join(t.dir, filepath.FromSlash(t.writes[i].Name))
}
func (t *transaction) staged(i int) string { return filepath.Join(t.dir, StagingDir, strconv.Itoa(i)) }
func (t *transaction) backup(i int) string { return t.staged(i) + ".old" }

// Commit makes all of the writes or none. The caller should hold [Lock]. Once
// the first file is in place, it no longer heeds the context.
func Commit(ctx context.Context, dir string, writes []Write) error {
	if len(writes) == 0 {
		return nil
	}
	t := &transaction{dir: dir, writes: writes}
	staging := filepath.Join(dir, StagingDir)
	if err := os.Mkdir(staging, 0o700); err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir, errors.Unwrap(err))
	}
	done, err := t.run(ctx)
	if err != nil {
		if undoErr := t.undo(done); undoErr != nil {
			return fmt.Errorf("%w; undoing the write failed too (%w), and the old files are in %s", err, undoErr, staging)
		}
		err = fmt.Errorf("%w; no file was changed", err)
	}
	return errors.Join(err, discard(staging))
}

// run returns how many files it has put in place.
func (t *transaction) run(ctx context.Context) (done int, err error) {
	if err := t.makeParents(); err != nil {
		return 0, err
	}
	err = parallel.Each(len(t.writes), func(i int) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		return t.failure(i, t.stage(i))
	})
	if err == nil {
		err = t.writeJournal()
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	for ; err == nil && done < len(t.writes); done++ {
		if err := t.place(done); err != nil {
			return done, t.failure(done, err)
		}
	}
	return done, err
}

func (t *transaction) failure(i int, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the staged file's name
	}
	return fmt.Errorf("cannot write %s: %w", t.writes[i].Name, err)
}

func (t *transaction) makeParents() error {
	for i, w := range t.writes {
		if w.Expected != nil {
			continue
		}
		if err := CheckParents(t.dir, w.Name); err != nil {
			return err
		}
		for _, parent := range parents(w.Name) {
			location := filepath.Join(t.dir, filepath.FromSlash(parent))
			if err := os.Mkdir(location, 0o777); err == nil {
				t.madeDir = append(t.madeDir, location)
			} else if !errors.Is(err, fs.ErrExist) {
				return t.failure(i, err)
			}
		}
	}
	return nil
}

// parents lists the folders above a name, outermost first.
func parents(name string) (dirs []string) {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

// CheckParents refuses a name that leads through a symbolic link or a file.
func CheckParents(dir, name string) error {
	for _, parent := range parents(name) {
		if info, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(parent))); err == nil && !info.IsDir() {
			return fmt.Errorf("cannot write %s: %s is a symbolic link or a file, not a folder", name, parent)
		}
	}
	return nil
}

func (t *transaction) stage(i int) error {
	w := t.writes[i]
	if !stampOf(w.Expected).describes(t.target(i)) {
		return errors.New("it was modified during the run")
	}
	if w.Delete {
		return nil
	}
	if err := writeLike(t.staged(i), w.Data, w.Expected); err != nil || w.Expected == nil {
		return err
	}
	if os.Link(t.target(i), t.backup(i)) == nil {
		return nil
	}
	old, err := os.ReadFile(t.target(i)) // the file system has no hard links
	if err != nil {
		return err
	}
	return writeLike(t.backup(i), old, w.Expected)
}

// writeLike creates a file with the mode and, where that is allowed, the owner of another, which may be nil.
func writeLike(name string, data []byte, like fs.FileInfo) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && like != nil {
		copyOwner(f, like)
		_ = f.Chmod(like.Mode().Perm()) // some file systems have no modes
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	return err
}

func (t *transaction) place(i int) error {
	if t.writes[i].Delete {
		return os.Rename(t.target(i), t.backup(i))
	}
	return os.Rename(t.staged(i), t.target(i))
}

func (t *transaction) undo(done int) error {
	errs := []error{removeJournal(filepath.Join(t.dir, StagingDir))}
	for i := range done {
		if t.writes[i].Expected == nil {
			errs = append(errs, os.Remove(t.target(i)))
		} else {
			errs = append(errs, os.Rename(t.backup(i), t.target(i)))
		}
	}
	for _, dir := range slices.Backward(t.madeDir) {
		errs = append(errs, os.Remove(dir))
	}
	return errors.Join(errs...)
}
