package filetx

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	journalName    = "journal.json"
	journalVersion = 1
	// maxJournal is more than a million files need. A larger one came with the package.
	maxJournal = 256 << 20
)

// journal lists a commit's files. It exists only once all of them are staged.
type journal struct {
	journalHead
	Files []journalEntry `json:"files"`
}

type journalHead struct {
	Version int `json:"version"`
	// Staging ties the journal to the folder it was written in, so that one that
	// came with a package cannot be replayed.
	Staging uint64 `json:"staging"`
}

func headFor(staging string) journalHead { return journalHead{journalVersion, fileID(staging)} }

type journalEntry struct {
	Name   string `json:"name"`
	Delete bool   `json:"delete,omitempty"`
	Was    *stamp `json:"was,omitempty"`
	// Size is that of the staged file, which a power cut can leave short.
	Size int64 `json:"size,omitempty"`
}

// stamp is enough of a file's state to notice that it has been edited. Nil is no file.
type stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

func stampOf(info fs.FileInfo) *stamp {
	if info == nil {
		return nil
	}
	return &stamp{info.Size(), info.ModTime().UnixNano()}
}

func (s *stamp) describes(location string) bool {
	info, err := os.Stat(location)
	if s == nil || err != nil {
		return s == nil && errors.Is(err, fs.ErrNotExist)
	}
	return *s == *stampOf(info)
}

func (t *transaction) writeJournal() error {
	staging := filepath.Join(t.dir, StagingDir)
	j := journal{journalHead: headFor(staging)}
	for _, w := range t.writes {
		j.Files = append(j.Files, journalEntry{w.Name, w.Delete, stampOf(w.Expected), int64(len(w.Data))})
	}
	text, err := json.Marshal(j)
	if err == nil {
		err = os.WriteFile(filepath.Join(staging, journalName), text, 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", t.dir, err)
	}
	return nil
}

func removeJournal(staging string) error {
	if err := os.Remove(filepath.Join(staging, journalName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func discard(staging string) error {
	if err := removeJournal(staging); err != nil {
		return err
	}
	return os.RemoveAll(staging)
}

// Unfinished reports whether a commit in the folder may have put only some of its files in place.
func Unfinished(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, StagingDir, journalName))
	return err == nil
}

// Recover finishes a commit whose process was killed, or drops it if no file had
// been put in place, and reports whether it finished one. A file that has been
// edited since, or whose new contents are not whole, is left as it is. The
// caller must hold [Lock].
func Recover(dir string) (finished bool, err error) {
	staging := filepath.Join(dir, StagingDir)
	if info, err := os.Lstat(staging); err != nil {
		return false, nil
	} else if !info.IsDir() {
		return false, fmt.Errorf("%s is in the way; remove it", staging)
	}
	var j journal
	if info, err := os.Lstat(filepath.Join(staging, journalName)); err == nil && info.Mode().IsRegular() && info.Size() <= maxJournal {
		text, err := os.ReadFile(filepath.Join(staging, journalName))
		if err != nil {
			return false, err
		}
		var head journalHead // first, so that the entries of a journal that is not ours take no memory
		finished = json.Unmarshal(text, &head) == nil && head == headFor(staging) && json.Unmarshal(text, &j) == nil
	}
	if !finished {
		return false, discard(staging)
	}
	t := &transaction{dir: dir}
	for i, entry := range j.Files {
		t.writes = append(t.writes, Write{Name: entry.Name, Delete: entry.Delete})
		if !filepath.IsLocal(entry.Name) || CheckParents(dir, entry.Name) != nil || !entry.Was.describes(t.target(i)) {
			continue
		}
		if info, err := os.Lstat(t.staged(i)); err == nil && info.Size() < entry.Size {
			continue
		}
		if err := t.place(i); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, t.failure(i, err)
		}
	}
	return true, discard(staging)
}
