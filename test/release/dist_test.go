//go:build release

package release

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"testing"
)

func TestArchive(t *testing.T) {
	dist := t.TempDir()
	run(t, root, nil, "make", "dist", "DIST="+dist, "VERSION=v1.2.3", "DIST_PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	archive := fmt.Sprintf("fnpipe_1.2.3_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	if got, want := string(read(t, dist, "checksums.txt")), fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, dist, archive)), archive); got != want {
		t.Errorf("checksums.txt has %q, want %q", got, want)
	}
	run(t, dist, nil, "tar", "-xzf", archive)
	program := filepath.Join(dist, "fnpipe")
	if got := run(t, dist, nil, program, "--version"); got != "fnpipe version v1.2.3" {
		t.Errorf("--version prints %q", got)
	}
	tryMainJob(t, program)
	t.Run("README", func(t *testing.T) { tryREADME(t, dist) })
}
