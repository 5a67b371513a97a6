package xpkg

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fnpipe/fnpipe/resource"
)

const (
	meta = "apiVersion: meta.pkg.crossplane.io/v1beta1\nkind: Function\nmetadata:\n  name: own\n"
	crd  = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: inputs.example.org\n"
)

func streamOf(t *testing.T, files map[string]string) (string, error) {
	return Stream(projectOf(t, files), slices.Sorted(maps.Keys(files)), "123")
}

func projectOf(t *testing.T, files map[string]string) string {
	project, dir := fstest.MapFS{}, t.TempDir()
	for name, text := range files {
		project[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, project); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestStreamRefusesAHugeFile(t *testing.T) {
	dir := projectOf(t, map[string]string{metaFile: meta})
	if err := os.Truncate(filepath.Join(dir, metaFile), resource.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Stream(dir, []string{metaFile}, "f"); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestStream(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"default":        {map[string]string{"other.yaml": "a: b", "package/README.md": "#"}, "apiVersion: meta.pkg.crossplane.io/v1\nkind: Function\nmetadata:\n  name: \"123\"\n"},
		"metadata first": {map[string]string{"package/a/input.yml": "---\n" + crd + "---\n", metaFile: meta}, meta + "---\n" + crd},
		"from Windows":   {map[string]string{metaFile: "\ufeff" + strings.ReplaceAll(strings.TrimSpace(meta), "\n", "\r\n")}, meta},
	} {
		if got, err := streamOf(t, c.files); err != nil || got != c.want {
			t.Errorf("%s: got %v and\n%s", name, err, got)
		}
	}
}

func TestStreamRefuses(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{metaFile, "", "holds 0"},
		{metaFile, meta + "---\n" + meta, "holds 2"},
		{metaFile, strings.Replace(meta, "Function", "Provider", 1), ":1: a function's package takes only a Function"},
		{metaFile, strings.Replace(meta, "own", "", 1), "with a name"},
		{metaFile, "- a list", "takes only a Function"},
		{metaFile, "a: [", ":1: "},
		{metaFile, meta + "spec: " + strings.Repeat("[", 2000) + strings.Repeat("]", 2000), "levels"},
		{"package/example.yaml", "apiVersion: v1\nkind: ConfigMap\n", "takes only a CustomResourceDefinition"},
	} {
		if _, err := streamOf(t, map[string]string{c.file: c.text}); err == nil || !strings.HasPrefix(err.Error(), c.file) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}
