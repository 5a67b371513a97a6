package imagecache

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// layersOf reads a line for each entry, such as "l NAME TARGET", and an empty one between layers.
func layersOf(script string) (layers []v1.Layer) {
	for block := range strings.SplitSeq(script, "\n\n") {
		var entries []imagetest.Entry
		for line := range strings.Lines(block) {
			words := append(strings.Fields(line), "x", "x", "x")
			name, target := strings.TrimRight(words[1], "/"), words[2]
			switch words[0] {
			case "d":
				entries = append(entries, imagetest.Dir(name))
			case "l":
				entries = append(entries, imagetest.Symlink(name, target))
			case "h":
				entries = append(entries, imagetest.HardLink(name, target))
			default:
				entries = append(entries, imagetest.File(name, target))
			}
		}
		layers = append(layers, imagetest.Layer(entries...))
	}
	return layers
}

// FuzzUnpack holds that no layers reach what is beside their folder.
func FuzzUnpack(f *testing.F) {
	for _, script := range []string{"f ../secret x", "l a ..\nf a/secret x\nf a/new x", "h a ../secret\nf a x", "l a ../secret\nh b a\n\nf b x", "l a ..\n\nf a/.wh.secret\nf a/.wh..wh..opq", "d a\nl a ..\nd a/b\nl etc .."} {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if strings.ContainsFunc(script, func(r rune) bool { return r == 0 || r > '~' }) {
			return // which a tar header cannot hold
		}
		top := t.TempDir()
		dir, secret := filepath.Join(top, "root"), filepath.Join(top, "secret")
		if os.Mkdir(dir, 0o755) != nil || os.WriteFile(secret, []byte("secret"), 0o600) != nil {
			t.Fatal("cannot prepare the folder")
		}
		_, _ = unpack(t.Context(), dir, layersOf(script), "/a", 1<<20)
		beside, _ := os.ReadDir(top)
		if text, _ := os.ReadFile(secret); string(text) != "secret" || len(beside) != 2 {
			t.Fatalf("beside the folder there is now %v, and the secret is %q", beside, text)
		}
		outer, _ := os.Stat(secret)
		_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error {
			if inner, err := os.Lstat(name); err == nil && os.SameFile(inner, outer) {
				t.Errorf("%s is a hard link to the secret", name)
			}
			return nil
		})
	})
}
