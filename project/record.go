package project

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

const recordVersion = 1

// record tells other processes of an instance. It counts only while its own process lives.
type record struct {
	Version int       `json:"version"`
	URL     string    `json:"url"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// Source is the [Fingerprint] of what it was built from. It may be absent.
	Source string `json:"source,omitempty"`

	file string
}

func (p *Project) recordsDir() string { return filepath.Join(p.Dir, stateDir, "instances") }

func (p *Project) recordOf(i *Instance, source string) record {
	return record{recordVersion, i.URL, os.Getpid(), time.Now(), source, filepath.Join(p.recordsDir(), rand.Text()+".json")}
}

// write also clears away the records of processes that were killed.
func (r record) write() error {
	dir := filepath.Dir(r.file)
	for _, other := range readRecords(dir) {
		if !process.Exists(other.PID) {
			other.remove()
		}
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return filetx.WriteFile(r.file, data)
}

func (r record) remove() { _ = os.Remove(r.file) }

// readRecords leaves out what it cannot read.
func readRecords(dir string) (records []record) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		r := record{file: filepath.Join(dir, entry.Name())}
		if data, err := os.ReadFile(r.file); err == nil && json.Unmarshal(data, &r) == nil && r.Version == recordVersion {
			records = append(records, r)
		}
	}
	return records
}
