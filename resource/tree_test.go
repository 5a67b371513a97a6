package resource

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

type files = map[string]string

func pod(name string) string { return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\n" }

func readTree(t *testing.T, in files) *Tree {
	t.Helper()
	dir := t.TempDir()
	if err := workload.Write(dir, in); err != nil {
		t.Fatal(err)
	}
	tree, err := ReadTree(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func write(t *testing.T, tree *Tree, resources []*Resource) files {
	t.Helper()
	changes, err := tree.Changes(resources)
	if err == nil {
		err = tree.Apply(t.Context(), changes)
	}
	if err != nil {
		t.Fatal(err)
	}
	out := files{}
	err = fs.WalkDir(os.DirFS(tree.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(tree.location(name))
		out[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestFilesKeepTheFormTheyWereSavedIn(t *testing.T) {
	lineEnds := func(end string) func(string) string {
		return func(text string) string { return strings.ReplaceAll(text, "\n", end) }
	}
	stored := func(e encoding) func(string) string {
		return func(text string) string { return string(e.encode(lineEnds("\r\n")(text))) }
	}
	for name, save := range map[string]func(string) string{
		"LF":             lineEnds("\n"),
		"CRLF":           lineEnds("\r\n"),
		"CR":             lineEnds("\r"),
		"BOM":            stored(encoding{marked: true}),
		"UTF-16LE":       stored(encoding{marked: true, utf16: binary.LittleEndian}),
		"UTF-16BE":       stored(encoding{utf16: binary.BigEndian}),
		"no final break": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"wide indent":    func(text string) string { return strings.ReplaceAll(text, "  ", "     ") },
	} {
		t.Run(name, func(t *testing.T) {
			before := "# Größe 🚀\n" + pod("a") + "---\n" + pod("b")
			tree := readTree(t, files{"p.yaml": save(before)})
			if changes, err := tree.Changes(tree.Resources); err != nil || len(changes) > 0 {
				t.Fatalf("unedited resources give %v, %v", changes, err)
			}
			labels, _ := tree.Resources[1].Root.EnsureMap("metadata", "labels")
			labels.SetString("é", "ü")
			if diff := cmp.Diff(files{"p.yaml": save(before + "  labels:\n    é: ü\n")}, write(t, tree, tree.Resources)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestDocumentsComeAndGo(t *testing.T) {
	without := func(i int) func([]*Resource) []*Resource {
		return func(all []*Resource) []*Resource { return slices.Delete(all, i, i+1) }
	}
	adding := func(path string) func([]*Resource) []*Resource {
		return func(all []*Resource) []*Resource {
			root, _ := yamltree.ParseValue(pod("new"))
			return append(all, &Resource{Root: root, Package: ".", Path: path, Index: NoIndex})
		}
	}
	const list = "apiVersion: v1\nkind: List\nitems:\n# first\n- {apiVersion: v1, kind: Pod, metadata: {name: a}}\n"
	for name, tc := range map[string]struct {
		in   files
		edit func([]*Resource) []*Resource
		want files
	}{
		"the first goes": {files{"p.yaml": pod("a") + "---\n" + pod("b")}, without(0), files{"p.yaml": pod("b")}},
		"the licence outlasts the first": {
			files{"p.yaml": "# Licence\n\n# about a\n" + pod("a") + "---\n" + pod("b")}, without(0), files{"p.yaml": "# Licence\n\n" + pod("b")},
		},
		"so does its marker": {
			files{"p.yaml": "---\n# Licence\n\n" + pod("a") + "---\n" + pod("b")}, without(0), files{"p.yaml": "---\n# Licence\n\n" + pod("b")},
		},
		"a repeated licence is not doubled": {
			files{"p.yaml": "# Licence\n\n" + pod("a") + "---\n# Licence\n\n" + pod("b")}, without(0), files{"p.yaml": "# Licence\n\n" + pod("b")},
		},
		"JSON that moves becomes YAML": {
			files{"p.json": `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "on"}}`},
			func(all []*Resource) []*Resource { all[0].Path = "p.yaml"; return all }, files{"p.yaml": pod(`"on"`)},
		},
		"other documents stay": {
			files{"p.yaml": "# note\n---\n" + pod("a") + "---\nplain: data\n---\n" + pod("b")}, without(0),
			files{"p.yaml": "# note\n---\nplain: data\n---\n" + pod("b")},
		},
		"an emptied file goes":   {files{"p.yaml": "# licence\n---\n" + pod("a")}, without(0), files{}},
		"a file with data stays": {files{"p.yaml": pod("a") + "---\nplain: data\n"}, without(0), files{"p.yaml": "plain: data\n"}},
		"an item leaves a List":  {files{"l.yaml": list + "- {apiVersion: v1, kind: Pod, metadata: {name: b}}\n"}, without(1), files{"l.yaml": list}},
		"one follows an unterminated block": {
			files{"p.yaml": pod("a") + "x: |\n  text"}, adding("p.yaml"), files{"p.yaml": pod("a") + "x: |-\n  text\n---\n" + pod("new")},
		},
		"one joins plain data": {files{"p.yaml": "a: 1\r\n"}, adding("p.yaml"),
			files{"p.yaml": strings.ReplaceAll("a: 1\n---\n"+pod("new"), "\n", "\r\n")}},
		"a new JSON file": {files{}, adding("a/p.json"),
			files{"a/p.json": "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"Pod\",\n  \"metadata\": {\n    \"name\": \"new\"\n  }\n}\n"}},
		"a move keeps the text": {
			files{"p.yaml": pod("a") + "---\n" + pod("b    # mine")},
			func(all []*Resource) []*Resource { all[1].Path = "q.yaml"; return all },
			files{"p.yaml": pod("a"), "q.yaml": pod("b    # mine")},
		},
		"a move keeps the line ends": {
			files{"p.yaml": strings.ReplaceAll(pod("a"), "\n", "\r\n")},
			func(all []*Resource) []*Resource { all[0].Path = "q.yaml"; return all },
			files{"q.yaml": strings.ReplaceAll(pod("a"), "\n", "\r\n")},
		},
		"indexes reorder": {
			files{"p.yaml": pod("a") + "---\n" + pod("b")},
			func(all []*Resource) []*Resource { all[0].Index = 5; return all },
			files{"p.yaml": pod("b") + "---\n" + pod("a")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := readTree(t, tc.in)
			if diff := cmp.Diff(tc.want, write(t, tree, tc.edit(tree.Resources))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestLinkInsideTheTreeIsEditedThrough(t *testing.T) {
	dir := readTree(t, files{"real.txt": pod("a")}).Dir
	if err := os.Symlink("real.txt", filepath.Join(dir, "link.yaml")); err != nil {
		t.Skip(err)
	}
	tree, err := ReadTree(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	tree.Resources[0].Root.Get("metadata").SetString("name", "b")
	if got := write(t, tree, tree.Resources)["real.txt"]; got != pod("b") {
		t.Errorf("the link's target has %q", got)
	}
	if _, err := os.Readlink(filepath.Join(dir, "link.yaml")); err != nil {
		t.Errorf("the link is gone: %v", err)
	}
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	dir := readTree(t, files{"big.yaml": ""}).Dir
	if err := os.Truncate(filepath.Join(dir, "big.yaml"), MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadTree(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "big.yaml: larger than the limit") {
		t.Errorf("got %v", err)
	}
}
