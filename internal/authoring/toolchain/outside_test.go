package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestOutsideFiles(t *testing.T) {
	for name, c := range map[string]struct {
		manifests map[string]string
		want      string
	}{
		"nothing":                 {map[string]string{"fn/go.mod": "module fn\nreplace a => b v1.0.0\n"}, ""},
		"a replacement":           {map[string]string{"fn/go.mod": "module fn\r\nreplace lib => ../lib\r\n"}, "lib/go.mod lib/lib.go lib/page.html"},
		"a workspace":             {map[string]string{"fn/go.mod": "module fn\n", "go.work": "use ./fn\nuse ./lib\n"}, "go.work lib/go.mod lib/lib.go lib/page.html"},
		"another's workspace":     {map[string]string{"fn/go.mod": "module fn\n", "go.work": "use ./lib\n"}, ""},
		"a module around it":      {map[string]string{"go.mod": "module all\n"}, "go.mod shared/shared.go"},
		"a path in Python":        {map[string]string{"fn/requirements.txt": "-e ../shared\n"}, "shared/shared.go"},
		"a go.mod that is broken": {map[string]string{"fn/go.mod": "replace ("}, ""},
	} {
		tree := fstest.MapFS{"lib/go.mod": {Data: []byte("module lib\n")}}
		for file := range strings.FieldsSeq("fn/main.go lib/lib.go lib/lib_test.go lib/page.html lib/.git/index shared/shared.go out.log") {
			tree[file] = &fstest.MapFile{}
		}
		for file, text := range c.manifests {
			tree[file] = &fstest.MapFile{Data: []byte(text)}
		}
		root, err := filepath.EvalSymlinks(t.TempDir())
		if err == nil {
			err = os.CopyFS(root, tree)
		}
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, file := range OutsideFiles(filepath.Join(root, "fn"), []string{"main.go", "requirements.txt"}) {
			if file = filepath.ToSlash(file[len(root)+1:]); file != "fn/go.mod" {
				got = append(got, file)
			}
		}
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(got))), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
