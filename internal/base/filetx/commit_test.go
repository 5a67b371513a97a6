package filetx

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

// staged returns a commit that is about to place its files.
func staged(t *testing.T, dir string) *transaction {
	t.Helper()
	tx := &transaction{dir: dir, writes: prepare(t, dir)}
	must(t, makeStaging(tx.staging()), tx.prepare(t.Context()))
	return tx
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// save replaces a file as most editors and git do.
func save(t *testing.T, name, text string) {
	t.Helper()
	later := time.Now().Add(time.Second)
	must(t, os.WriteFile(name+"~", []byte(text), 0o666), os.Chtimes(name+"~", later, later), os.Rename(name+"~", name))
}

func TestASaveAfterStagingIsKept(t *testing.T) {
	for _, name := range []string{"a", "b", "sub/d"} {
		dir := t.TempDir()
		tx := staged(t, dir)
		want := maps.Clone(before)
		want[name] = "saved"
		if name == "sub/d" {
			want["sub"] = "/"
			must(t, os.Mkdir(filepath.Join(dir, "sub"), 0o777))
		}
		save(t, filepath.Join(dir, name), "saved")
		if err := tx.placeAll(); !errors.Is(err, errModified) {
			t.Errorf("%s: got %v", name, err)
		}
		_, err := tx.rollBack()
		must(t, err, discard(tx.staging()))
		expect(t, dir, want)
	}
}

// killAfter leaves a folder as a commit does that is killed after placing some files.
func killAfter(t *testing.T, dir string, placed int) {
	t.Helper()
	tx := staged(t, dir)
	must(t, os.Mkdir(filepath.Join(dir, "sub"), 0o777))
	for i := range placed {
		must(t, tx.place(i))
	}
}

func TestRecoverRollsBack(t *testing.T) {
	for placed := range 5 {
		dir := t.TempDir()
		killAfter(t, dir, placed)
		if Unfinished(dir) != (placed > 0) {
			t.Errorf("after %d files: Unfinished = %v", placed, Unfinished(dir))
		}
		if restored, err := Recover(dir); err != nil || restored != placed {
			t.Fatalf("after %d files: Recover = %v, %v", placed, restored, err)
		}
		expect(t, dir, before)
	}
}

func TestRecoverLeavesWhatWasTouchedSince(t *testing.T) {
	dir := t.TempDir()
	killAfter(t, dir, 4)
	want := map[string]string{"a": "new a", "b": "made again", "sub": "/", "sub/d": "edited"}
	for _, name := range []string{"a", "b", "sub/d"} {
		save(t, filepath.Join(dir, name), want[name])
	}
	want["c"] = "old c"
	if restored, err := Recover(dir); err != nil || restored != 1 {
		t.Fatalf("Recover = %v, %v", restored, err)
	}
	expect(t, dir, want)
}

func TestRecoverRollsBackVersion1(t *testing.T) {
	dir := t.TempDir()
	must(t, workload.Write(dir, map[string]string{
		"a": "new a", StagingDir + "/0.old": "old a", StagingDir + "/1.old": "old b", "d": "new d",
		"c": "old c", StagingDir + "/3": "new c", StagingDir + "/3.old": "old c",
		StagingDir + "/4.old": "old e",
	}))
	staging := filepath.Join(dir, StagingDir)
	must(t, os.WriteFile(filepath.Join(staging, "journal.json"), fmt.Appendf(nil, `{"version": 1, "staging": %d, "files": [{"name": "a", "was": {"size": 5}, "size": 5},
		{"name": "b", "delete": true}, {"name": "d", "size": 5}, {"name": "c", "was": {"size": 5}, "size": 5}, {"name": "e", "was": {"size": 5}, "size": 5}]}`, headFor(staging).Staging), 0o600))
	save(t, filepath.Join(dir, "e"), "own e")
	if restored, err := Recover(dir); err != nil || restored != 3 {
		t.Fatalf("Recover = %v, %v", restored, err)
	}
	expect(t, dir, map[string]string{"a": "old a", "b": "old b", "c": "old c", "e": "own e"})
}

func TestGitDoesNotSeeStaging(t *testing.T) {
	dir := t.TempDir()
	killAfter(t, dir, 0)
	must(t, exec.Command("git", "init", "-q", dir).Run())
	seen, err := exec.Command("git", "-C", dir, "ls-files", "--others", "--exclude-standard").Output()
	if err != nil || string(seen) != "a\nb\nc\n" {
		t.Errorf("git sees %q (%v)", seen, err)
	}
}
