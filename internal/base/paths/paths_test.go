package paths

import (
	"os"
	"path/filepath"
	"testing"
)

func TestContainsGoesByWholeElements(t *testing.T) {
	for name, want := range map[string]bool{"a": true, "a/b": true, "a/..b": true, "ab": false, "a/../b": false, ".": false} {
		if got := Contains("a", filepath.FromSlash(name)); got != want {
			t.Errorf("Contains(a, %s) = %t", name, got)
		}
	}
}

func TestLinks(t *testing.T) {
	dir := RealSoFar(t.TempDir())
	for name, target := range map[string]string{"here": ".", "broken": "absent"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
	}
	if got, want := RealSoFar(filepath.Join(dir, "here", "new", "file")), filepath.Join(dir, "new", "file"); got != want {
		t.Errorf("RealSoFar = %s, want %s", got, want)
	}
	if broken := filepath.Join(dir, "broken"); Exists(broken) || !Lexists(broken) {
		t.Error("only Lexists is true of a broken link")
	}
	if got := Nearest(filepath.Join(dir, "a", "b"), "broken"); got != dir {
		t.Errorf("Nearest = %q, want %s", got, dir)
	}
}
