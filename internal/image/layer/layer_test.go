package layer

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func TestWrite(t *testing.T) {
	dir := t.TempDir()
	content := Content{}
	content.AddText("/z", "last")
	content.AddTempDir("/tmp")
	err := errors.Join(
		os.Mkdir(filepath.Join(dir, "bin"), 0o700),
		os.WriteFile(filepath.Join(dir, "tool"), []byte("#!"), 0o700),
		os.WriteFile(filepath.Join(dir, "main"), nil, 0o666),
		os.WriteFile(filepath.Join(dir, "data"), nil, 0o600),
		os.Symlink("../tool", filepath.Join(dir, "bin", "tool")),
		content.AddTree(dir, "/func/lib"),
	)
	content.MakeExecutable("/func/lib/main")
	content.MakeExecutable("node")
	layer, writeErr := content.Write(t.Context(), t.TempDir(), time.Unix(7, 0))
	if err := errors.Join(err, writeErr); err != nil {
		t.Fatal(err)
	}
	if err := validate.Layer(layer); err != nil {
		t.Fatal(err)
	}
	// Users pin digests, so no release may change the bytes of a layer.
	if digest, _ := layer.Digest(); digest.Hex != "f23c6a471ec945f8409080df8beb90743829700da5b8951f320d6b6eb4c32bba" {
		t.Errorf("the digest is %s", digest)
	}
	plain, err := layer.Uncompressed()
	if err != nil {
		t.Fatal(err)
	}
	defer plain.Close()
	var got strings.Builder
	for archive := tar.NewReader(plain); ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil || h.Uid != 0 || h.Gid != 0 || h.Uname != "" || h.ModTime.Unix() != 7 {
			t.Fatalf("%+v, %v", h, err)
		}
		fmt.Fprintf(&got, "%o %s%s\n", h.Mode, h.Name, strings.TrimRight(" "+h.Linkname, " "))
	}
	const want = `755 func/
755 func/lib/
755 func/lib/bin/
777 func/lib/bin/tool ../tool
644 func/lib/data
755 func/lib/main
755 func/lib/tool
1777 tmp/
644 z
`
	if got.String() != want {
		t.Errorf("got\n%s", &got)
	}
}

func TestLinksStayInTheirTopFolder(t *testing.T) {
	for target, allowed := range map[string]bool{"../packages/a": true, "../../etc": false, "/func/a": false} {
		dir := t.TempDir()
		if err := os.Symlink(target, filepath.Join(dir, "a")); err != nil {
			t.Fatal(err)
		}
		if err := (Content{}).AddTree(dir, "/func/node_modules"); (err == nil) != allowed {
			t.Errorf("%s: got %v", target, err)
		}
	}
}
