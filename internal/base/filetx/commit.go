// Package filetx changes several files of a folder as one step.
//
// New contents are written to a staging folder and synced, and then change places
// with the old. A journal lets the next writer roll back a commit whose process was killed.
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

var errModified = errors.New("it was modified during the run")

// Write is the new state of one file.
type Write struct {
	// Name is relative to the folder, with forward slashes.
	Name   string
	Data   []byte
	Delete bool
	// Expected is the file as it was read, or nil if it is new.
	Expected fs.FileInfo
	// Like is the path of a file whose mode, owner and extended attributes a new one takes.
	Like string
	// Copy makes the new file a copy of Like, which may also be a folder or a symbolic link.
	// Only [CreateDir] heeds it.
	Copy bool
}

type transaction struct {
	dir     string
	writes  []Write
	journal journal
}

func (t *transaction) staging() string { return filepath.Join(t.dir, StagingDir) }

func (t *transaction) target(i int) string {
	return filepath.Join(t.dir, filepath.FromSlash(t.journal.Files[i].Name))
}

// staged holds a file's new contents until it is placed. The old are then there or in [transaction.backup].
func (t *transaction) staged(i int) string { return filepath.Join(t.staging(), strconv.Itoa(i)) }
func (t *transaction) backup(i int) string { return t.staged(i) + ".old" }

// Commit makes all of the writes or none. The caller should hold the folder's lock.
// Once the first file is in place, it no longer heeds the context.
func Commit(ctx context.Context, dir string, writes []Write) error {
	if len(writes) == 0 {
		return nil
	}
	t := &transaction{dir: dir, writes: writes}
	if err := makeStaging(t.staging()); err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir, cause(err))
	}
	err := t.prepare(ctx)
	if err == nil {
		err = t.placeAll()
	}
	if err != nil {
		if _, undoErr := t.rollBack(); undoErr != nil {
			return fmt.Errorf("%w; undoing the write failed too (%w), and the old files are in %s", err, undoErr, t.staging())
		}
		err = fmt.Errorf("%w; no file was changed", err)
	}
	return errors.Join(err, discard(t.staging()))
}

// prepare stages each file and the journal, and makes them durable.
func (t *transaction) prepare(ctx context.Context) error {
	t.journal = journal{journalHead: headFor(t.staging()), Files: make([]journalEntry, len(t.writes))}
	if err := t.listNewFolders(); err != nil {
		return err
	}
	batch := newBatch(len(t.writes))
	err := parallel.Each(len(t.writes), func(i int) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		return failure(t.writes[i].Name, t.stage(i, batch))
	})
	if err != nil {
		return err
	}
	if err = t.writeJournal(batch); err == nil {
		err = batch.finish(t.staging())
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", t.dir, cause(err))
	}
	return context.Cause(ctx)
}

func (t *transaction) stage(i int, batch batch) (err error) {
	w, entry := t.writes[i], &t.journal.Files[i]
	entry.Name = w.Name
	if !isAsRead(t.target(i), w.Expected) {
		return errModified
	}
	if w.Delete {
		entry.Delete = true
		return nil
	}
	if w.Expected != nil {
		w.Like, entry.Was = t.target(i), &struct{}{}
	}
	written, err := create(t.staged(i), w, batch)
	if err == nil {
		entry.Wrote = stampOf(written, w.Data)
	}
	return err
}

// isAsRead reports whether a file is the one that was read, or is absent if none was.
func isAsRead(location string, read fs.FileInfo) bool {
	now, err := os.Stat(location)
	if read == nil || err != nil {
		return read == nil && errors.Is(err, fs.ErrNotExist)
	}
	return os.SameFile(read, now) && read.Size() == now.Size() && read.ModTime().Equal(now.ModTime())
}

// placeAll deletes last, so that a resource that moves is at no time in neither file.
func (t *transaction) placeAll() error {
	for _, name := range t.journal.Folders {
		if err := os.Mkdir(filepath.Join(t.dir, filepath.FromSlash(name)), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return failure(name, err)
		}
	}
	for _, deleting := range []bool{false, true} {
		for i, w := range t.writes {
			if w.Delete != deleting {
				continue
			}
			if err := t.place(i); err != nil {
				return failure(w.Name, err)
			}
		}
	}
	// Only now that the old files are out of an editor's reach is it sure that none was saved meanwhile.
	return parallel.EachIfMany(len(t.writes), func(i int) error {
		// Nearly all have been exchanged, so their place is tried first.
		if w := t.writes[i]; w.Expected != nil && !isAsRead(t.staged(i), w.Expected) && !isDisplaced(t.old(i), w.Expected) {
			return failure(w.Name, errModified)
		}
		return nil
	})
}

// isDisplaced is [isAsRead] for what has been moved aside. A symbolic link that is
// deleted leads nowhere from there, and no edit is lost with it.
func isDisplaced(location string, read fs.FileInfo) bool {
	if isAsRead(location, read) {
		return true
	}
	info, err := os.Lstat(location)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (t *transaction) place(i int) error {
	switch w := t.writes[i]; {
	case w.Delete:
		return os.Rename(t.target(i), t.backup(i))
	case w.Expected == nil:
		return renameIfAbsent(t.staged(i), t.target(i))
	case exchange(t.staged(i), t.target(i)) == nil:
		return nil
	}
	// This system cannot exchange two files in one step.
	if os.Link(t.target(i), t.backup(i)) != nil {
		if err := copyOf(t.target(i), t.backup(i)); err != nil {
			return err
		}
		if !isAsRead(t.target(i), t.writes[i].Expected) {
			return errModified
		}
		t.writes[i].Expected = nil // the copy is not the file that was read, so it is checked here
	}
	return os.Rename(t.staged(i), t.target(i))
}

func copyOf(from, to string) error {
	_, err := create(to, Write{Like: from, Copy: true}, newBatch(1))
	return err
}

// old returns where the former contents of a file that has been placed are.
func (t *transaction) old(i int) string {
	if _, err := os.Lstat(t.backup(i)); err == nil {
		return t.backup(i)
	}
	return t.staged(i)
}

// renameIfAbsent uses a hard link where it can, since a rename would replace what has just appeared.
func renameIfAbsent(from, to string) error {
	if os.Link(from, to) == nil {
		return os.Remove(from)
	}
	if _, err := os.Lstat(to); err == nil {
		return errModified
	}
	return os.Rename(from, to)
}

func failure(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", name, cause(err))
}

// cause returns an error without the name of a staged file.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

func (t *transaction) listNewFolders() error {
	seen := map[string]bool{}
	for _, w := range t.writes {
		if w.Expected != nil {
			continue
		}
		if err := CheckParents(t.dir, w.Name); err != nil {
			return err
		}
		for _, parent := range parents(w.Name) {
			if !seen[parent] && isAsRead(filepath.Join(t.dir, filepath.FromSlash(parent)), nil) {
				t.journal.Folders = append(t.journal.Folders, parent)
			}
			seen[parent] = true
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
