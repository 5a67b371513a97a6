package filetx

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

var (
	before = map[string]string{"a": "old a", "b": "old b", "c": "old c"}
	after  = map[string]string{"a": "new a", "c": "new c", "sub": "/", "sub/d": "new d"}
)

// prepare fills a folder, and returns the writes that take it from before to after.
func prepare(t *testing.T, dir string) []Write {
	t.Helper()
	if err := workload.Write(dir, before); err != nil {
		t.Fatal(err)
	}
	stat := func(name string) fs.FileInfo {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return info
	}
	return []Write{
		{Name: "a", Data: []byte("new a"), Expected: stat("a")},
		{Name: "b", Delete: true, Expected: stat("b")},
		{Name: "sub/d", Data: []byte("new d")},
		{Name: "c", Data: []byte("new c"), Expected: stat("c")},
	}
}

func expect(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		data := []byte("/")
		if !entry.IsDir() {
			data, err = os.ReadFile(filepath.Join(dir, name))
		}
		got[name] = string(data)
		return err
	})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestCommit(t *testing.T) {
	dir := t.TempDir()
	if err := Commit(t.Context(), dir, prepare(t, dir)); err != nil {
		t.Fatal(err)
	}
	expect(t, dir, after)
}

func TestInterruptedCommitChangesNothing(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Commit(ctx, dir, prepare(t, dir)); err == nil {
		t.Error("no error")
	}
	expect(t, dir, before)
}

func TestCommitKeepsAConcurrentEdit(t *testing.T) {
	dir := t.TempDir()
	writes := prepare(t, dir)
	edited := map[string]string{"a": "old a", "b": "old b", "c": "the user's edit"}
	if err := os.WriteFile(filepath.Join(dir, "c"), []byte(edited["c"]), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := Commit(t.Context(), dir, writes); err == nil || !strings.Contains(err.Error(), "cannot write c: it was modified") {
		t.Errorf("got %v", err)
	}
	expect(t, dir, edited)
}

func TestFailedRenameIsUndone(t *testing.T) {
	dir := t.TempDir()
	// The second deletion finds nothing to rename, after the others are in place.
	writes := prepare(t, dir)
	if err := Commit(t.Context(), dir, append(writes, writes[1])); err == nil || !strings.Contains(err.Error(), "no file was changed") {
		t.Errorf("got %v", err)
	}
	expect(t, dir, before)
}

// killAfter leaves a folder as a commit does that is killed after placing some files, or -1 for before its journal.
func killAfter(t *testing.T, dir string, placed int) {
	t.Helper()
	tx := &transaction{dir: dir, writes: prepare(t, dir)}
	errs := []error{os.Mkdir(filepath.Join(dir, StagingDir), 0o700)}
	for i := range tx.writes {
		errs = append(errs, tx.stage(i))
	}
	if placed >= 0 {
		errs = append(errs, tx.makeParents(), tx.writeJournal())
	}
	for i := range placed {
		errs = append(errs, tx.place(i))
	}
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestRecover(t *testing.T) {
	for placed := -1; placed <= 4; placed++ {
		dir := t.TempDir()
		killAfter(t, dir, placed)
		finished, err := Recover(dir)
		if err != nil || finished != (placed >= 0) {
			t.Fatalf("after %d files: Recover = %v, %v", placed, finished, err)
		}
		expect(t, dir, map[bool]map[string]string{false: before, true: after}[finished])
	}
}

func TestRecoverPlacesNoShortFile(t *testing.T) {
	dir := t.TempDir()
	killAfter(t, dir, 0)
	if err := os.Truncate(filepath.Join(dir, StagingDir, "0"), 0); err != nil {
		t.Fatal(err)
	}
	if _, err := Recover(dir); err != nil {
		t.Fatal(err)
	}
	expect(t, dir, map[string]string{"a": "old a", "c": "new c", "sub": "/", "sub/d": "new d"})
}
