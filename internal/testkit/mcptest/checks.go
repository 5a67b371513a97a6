package mcptest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Snapshot describes all that is in a folder. Its times show even a file that was made and removed again.
func Snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	state := map[string]string{}
	err := filepath.Walk(dir, func(name string, info fs.FileInfo, err error) error {
		var content []byte
		if err == nil && info.Mode().IsRegular() {
			content, err = os.ReadFile(name)
		}
		if err == nil {
			state[name] = fmt.Sprintf("%s %d %x", info.Mode(), info.ModTime().UnixNano(), sha256.Sum256(content))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// Has fails the test unless a value's text has each part.
func Has(t *testing.T, value any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(value), part) {
			t.Errorf("want %q in:\n%v", part, value)
		}
	}
}

// Lacks fails the test if a value's text has any of the parts.
func Lacks(t *testing.T, value any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(value), part) {
			t.Errorf("want no %q in:\n%v", part, value)
		}
	}
}
