package filetx

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	journalVersion = 2
	// maxJournal is more than a million files need. A larger one came with the package.
	maxJournal = 256 << 20
)

// journalNames are those of version 2 and of version 1.
var journalNames = []string{"journal", "journal.json"}

// journal lists a commit's files. It exists only once all of them are staged.
type journal struct {
	journalHead
	Files []journalEntry `json:"files"`
	// Folders are those that the commit makes, outermost first.
	Folders []string `json:"folders,omitempty"`

	// written is when the journal was.
	written time.Time
}

type journalHead struct {
	Version int `json:"version"`
	// Staging ties the journal to the folder it was written in, so that one that
	// came with a package cannot be replayed.
	Staging uint64 `json:"staging"`
}

func headFor(staging string) journalHead {
	head := journalHead{Version: journalVersion}
	if info, err := os.Lstat(staging); err == nil {
		head.Staging = fileID(info)
	}
	return head
}

type journalEntry struct {
	Name   string `json:"name"`
	Delete bool   `json:"delete,omitempty"`
	// Was is set if there was a file of this name.
	Was   *struct{} `json:"was,omitempty"`
	Wrote *stamp    `json:"wrote,omitempty"`
	// Size is all that version 1 knows of what it wrote.
	Size int64 `json:"size,omitempty"`
}

// stamp tells a file that was written from any other, also from one that the user has given the same contents.
type stamp struct {
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	SHA256   string `json:"sha256"`
}

func stampOf(info fs.FileInfo, data []byte) *stamp {
	sum := sha256.Sum256(data)
	return &stamp{info.Size(), info.ModTime().UnixNano(), hex.EncodeToString(sum[:])}
}

// wrote reports whether the file at a location is what the commit staged for an entry.
func (j *journal) wrote(entry journalEntry, location string) bool {
	info, err := os.Lstat(location)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return false
	case j.Version == 1:
		return info.Size() == entry.Size && !info.ModTime().After(j.written)
	case entry.Wrote == nil || info.Size() != entry.Wrote.Size:
		return false
	}
	data, err := os.ReadFile(location)
	return err == nil && *stampOf(info, data) == *entry.Wrote
}

func (t *transaction) writeJournal(batch batch) error {
	text, err := json.Marshal(t.journal)
	if err == nil {
		_, err = create(filepath.Join(t.staging(), journalNames[0]), Write{Data: text}, batch)
	}
	return err
}

// readJournal reports false unless the staging folder has a whole journal that this user's run wrote there.
func (t *transaction) readJournal() bool {
	if info, err := os.Lstat(t.staging()); err != nil || !info.IsDir() || !isOwn(info) {
		return false
	}
	for _, name := range journalNames {
		location := filepath.Join(t.staging(), name)
		info, err := os.Lstat(location)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxJournal {
			continue
		}
		text, err := os.ReadFile(location)
		var head journalHead // first, so that the entries of a journal that is not ours take no memory
		if err != nil || json.Unmarshal(text, &head) != nil || head.Version > journalVersion || head.Staging != headFor(t.staging()).Staging {
			return false
		}
		t.journal.written = info.ModTime()
		return json.Unmarshal(text, &t.journal) == nil
	}
	return false
}
