package tartree

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestExtractStaysInItsFolder(t *testing.T) {
	outside := t.TempDir()
	for _, headers := range [][]tar.Header{
		{{Name: "../file"}},
		{{Name: filepath.Join(outside, "file")}},
		{{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside}, {Name: "link/file"}},
		{{Name: "device", Typeflag: tar.TypeChar}},
	} {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		for _, h := range headers {
			if err := w.WriteHeader(&h); err != nil {
				t.Fatal(err)
			}
		}
		err := Extract(&archive, filepath.Join(outside, "inside"))
		if _, absent := os.Stat(filepath.Join(outside, "file")); err == nil || absent == nil {
			t.Errorf("%+v gave %v", headers, err)
		}
	}
}

func TestCloseReportsTheFirstFailure(t *testing.T) {
	w := NewWriter(&bytes.Buffer{})
	w.Copy("a", filepath.Join(t.TempDir(), "absent"))
	w.Text("b", "text")
	if err := w.Close(); !os.IsNotExist(err) {
		t.Errorf("got %v", err)
	}
}
