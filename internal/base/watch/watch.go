// Package watch tells when files have changed, by looking at them again and again.
// That works on every file system, and however an editor saves.
package watch

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"time"
)

// Pause returns the wait after a look that took so long. Looking at a large repository takes little
// of a core. A change is looked at again as soon as an editor would have finished saving it.
func Pause(look time.Duration, changing bool) time.Duration {
	if changing {
		return max(20*time.Millisecond, look)
	}
	return max(50*time.Millisecond, 10*look)
}

// Unwatched is what tools and editors write, in the format of .gitignore.
const Unwatched = "node_modules/\n__pycache__/\n.venv/\n.*_cache/\n/target/\n.idea/\n*.sw?\n*~\n.#*\n"

// Fingerprint differs after any change to the files, or to why they could not be listed.
func Fingerprint(files []string, listErr error) string {
	var text strings.Builder
	fmt.Fprintln(&text, listErr)
	for _, name := range files {
		if info, err := os.Stat(name); err == nil {
			fmt.Fprintln(&text, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}

// Trigger says when to act. Its zero value is ready for use.
type Trigger struct {
	seen, acted map[string]string
	changing    bool
}

// Add tells of one more thing that the last action depends on, as it was before that.
func (t *Trigger) Add(name, fingerprint string) {
	if t.acted != nil {
		t.acted[name] = fingerprint
	}
}

// Changing reports whether the last look differed from the one before it.
func (t *Trigger) Changing() bool { return t.changing }

// Due takes the fingerprint of each thing that is watched, by name. It is true at the first
// look, and then once for each change that has stood for two looks. A new name is no change.
func (t *Trigger) Due(now map[string]string) bool {
	due, settled := t.acted == nil, maps.Equal(now, t.seen)
	for name, fingerprint := range now {
		if before, known := t.acted[name]; known {
			due = due || settled && before != fingerprint
		} else if t.acted != nil {
			t.acted[name] = fingerprint
		}
	}
	if t.seen, t.changing = now, !settled; due {
		t.acted = maps.Clone(now)
	}
	return due
}
