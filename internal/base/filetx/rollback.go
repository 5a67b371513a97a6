package filetx

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Unfinished reports whether a folder holds files of a commit that has not ended.
func Unfinished(dir string) bool {
	t := &transaction{dir: dir}
	if !t.readJournal() {
		return false
	}
	for i := range t.journal.Files {
		if t.isPlaced(i) {
			return true
		}
	}
	return false
}

// Recover rolls back a commit whose process was killed, and returns how many files
// that changed. A file that anybody has touched since is left as it is. The caller
// must hold the folder's lock.
func Recover(dir string) (restored int, err error) {
	t := &transaction{dir: dir}
	switch info, err := os.Lstat(t.staging()); {
	case err != nil:
		return 0, nil
	case !info.IsDir():
		return 0, fmt.Errorf("%s is in the way; remove it", t.staging())
	case !isOwn(info) && hasJournal(t.staging()):
		return 0, fmt.Errorf("%s holds another user's unfinished write; run fnpipe there as that user, or remove it", t.staging())
	}
	if t.readJournal() {
		if restored, err = t.rollBack(); err != nil {
			return restored, fmt.Errorf("cannot roll back the write of a run that was killed: %w; the old files are in %s", err, t.staging())
		}
	}
	return restored, discard(t.staging())
}

func hasJournal(staging string) bool {
	return slices.ContainsFunc(journalNames, func(name string) bool {
		_, err := os.Lstat(filepath.Join(staging, name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}

func (t *transaction) isInside(name string) bool {
	return filepath.IsLocal(name) && CheckParents(t.dir, name) == nil
}

// isPlaced reports whether a file is still exactly as the commit has made it.
func (t *transaction) isPlaced(i int) bool {
	entry := t.journal.Files[i]
	switch {
	case !t.isInside(entry.Name):
		return false
	case entry.Delete:
		return !exists(t.target(i)) && exists(t.backup(i))
	case t.journal.Version == 1 && exists(t.staged(i)), entry.Was != nil && !exists(t.old(i)):
		return false
	default:
		return t.journal.wrote(entry, t.target(i))
	}
}

func exists(location string) bool {
	_, err := os.Lstat(location)
	return err == nil
}

func (t *transaction) rollBack() (restored int, err error) {
	var errs []error
	for i, entry := range t.journal.Files {
		if t.isPlaced(i) {
			errs = append(errs, failure(entry.Name, t.restore(i)))
			restored++
		}
	}
	for _, name := range slices.Backward(t.journal.Folders) {
		if location := filepath.Join(t.dir, filepath.FromSlash(name)); t.isInside(name) && isFolder(location) {
			_ = os.Remove(location) // unless it has been put to use
		}
	}
	return restored, errors.Join(errs...)
}

func isFolder(location string) bool {
	info, err := os.Lstat(location)
	return err == nil && info.IsDir()
}

func (t *transaction) restore(i int) error {
	old := t.old(i)
	switch entry := t.journal.Files[i]; {
	case entry.Delete:
		if err := os.Rename(old, t.target(i)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil // the user has removed its folder
	case entry.Was == nil:
		return os.Remove(t.target(i))
	default:
		return os.Rename(old, t.target(i))
	}
}
