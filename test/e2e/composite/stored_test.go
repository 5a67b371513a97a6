//go:build e2e

package composite

import (
	"path/filepath"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestTheCRDsAcceptWhatReleasesStored(t *testing.T) {
	folders, err := filepath.Glob(filepath.Join(e2e.Root(), "test", "formats", "testdata", "*", "cluster"))
	if err != nil || len(folders) == 0 {
		t.Fatalf("there are no samples: %v", err)
	}
	for _, folder := range folders {
		_, err := e2e.Kubectl("", "create", "--dry-run=server", "--validate=strict", "--namespace=default", "--filename", folder)
		must(t, err)
	}
}
