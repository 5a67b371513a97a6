package filetx

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

// FuzzRecover holds that no journal leads a write out of its folder, or over a file that it does not describe.
func FuzzRecover(f *testing.F) {
	for _, name := range []string{"new", "kept", "../outside/new", "link/new", "link/../new", "link", "link/", "sub/../link/new", ".fnpipe-write/1", "."} {
		f.Add(fmt.Sprintf(`[{"name": %q}, {"name": %[1]q, "delete": true}]`, name))
	}
	f.Fuzz(func(t *testing.T, entries string) {
		top := t.TempDir()
		dir, outside := filepath.Join(top, "package"), filepath.Join(top, "outside")
		staging := filepath.Join(dir, StagingDir)
		err := errors.Join(
			workload.Write(dir, map[string]string{"kept": "kept", "sub/a": "a", StagingDir + "/0": "staged", StagingDir + "/1.old": "deleted"}),
			workload.Write(outside, map[string]string{"secret": "secret"}),
			os.Symlink(outside, filepath.Join(dir, "link")),
			os.WriteFile(filepath.Join(staging, journalNames[0]), fmt.Appendf(nil, `{"version": 2, "staging": %d, "files": %s}`, headFor(staging).Staging, entries), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = Recover(dir)
		expect(t, outside, map[string]string{"secret": "secret"})
		if beside, _ := os.ReadDir(top); len(beside) != 2 {
			t.Errorf("beside the folder there is now %v", beside)
		}
		if text, _ := os.ReadFile(filepath.Join(dir, "kept")); string(text) != "kept" {
			t.Errorf("a file was replaced by %q", text)
		}
	})
}
