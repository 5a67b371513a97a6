package gotemplating

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

func TestErrorsNameTheTemplatesLine(t *testing.T) {
	const loop = "{{- range until 3 }}\n---\nkind: A\nmetadata: {annotations: {" + nameAnnotation + ": 'a{{ . }}'}}\n{{- end }}\n---\n"
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "execution", Input: inline("\n\n{{ fail `no` }}"), Fatal: "inline.template:3: at <fail `no`>: error calling fail: no"},
		{Name: "unclosed", Input: inline("\n{{ 1\n\n2"), Fatal: "unclosed action started at inline.template:2"},
		{Name: "included", Input: inline("{{ define `t` }}\n{{ fail `no` }}{{ end }}\n{{ include `t` . }}"), Fatal: `error calling include: inline.template:2: executing "t"`},
		{Name: "text after a loop", Input: inline(loop + "kind: B\nv: a: b"), Fatal: "inline.template:8: invalid YAML"},
		{Name: "what an action prints", Input: inline(loop + "kind: B\n\n{{- if true }}\n\n{{- `\nu: 1\nv: a: b` }}{{ end }}"), Fatal: "inline.template:11: invalid YAML"},
		{Name: "a document", Input: inline(loop + "\n{{ $x := 1 }}\nkind: B"), Fatal: "the B at inline.template:9: it needs"},
		{Name: "one of several", From: "v0.12.0", Input: `{source: Inline, inline: {templates: ["\n\n", "\n{{ end }}"]}}`, Fatal: "1:2: unexpected"},
	})
}

func TestTemplatesInFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, text := range map[string]string{
		"secret":                 "hunter2",
		"api/good/1.tmpl":        "\uFEFF{{ $v := 7 }}",
		"api/good/2/deep.yaml":   strings.ReplaceAll(header, "\n", "\r\n") + "v: {{ $v }}\r\n",
		"api/good/.hidden/x":     "{{ end }}",
		"api/good/.swp":          "{{ end }}",
		"api/bad/1.tmpl":         "\n\n\n",
		"api/bad/2.tmpl":         "\n{{ nope }}\n",
		"api/empty/.gitkeep":     "",
		"api/linked/1.tmpl":      "",
		"elsewhere/sub/one.tmpl": header + "v: 7",
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(filepath.Join(dir, "secret"), "api/linked/2.tmpl"); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct {
		dirPath, program string
		folders          map[string]string
		fatal            string
	}{
		{dirPath: "good"},
		{program: "api/good"},
		{dirPath: "/src", program: "api/good"},
		{dirPath: "/templates/sub/", folders: map[string]string{"/templates": "elsewhere", "/": "api"}},
		{dirPath: "/templates", folders: map[string]string{"": "elsewhere"}},
		{dirPath: "bad", fatal: filepath.FromSlash("api/bad/2.tmpl") + `:2: function "nope" not defined`},
		{dirPath: "empty", fatal: "has no template"},
		{dirPath: dir, fatal: "--template-dir"},
		{dirPath: "/templates2", folders: map[string]string{"/templates": "elsewhere"}, fatal: "--template-dir /templates2=DIR"},
		{dirPath: "../elsewhere", fatal: "outside"},
		{dirPath: "linked", fatal: "outside"},
		{fatal: "source must be"},
	} {
		input := ""
		if c.dirPath != "" {
			input = "{source: FileSystem, fileSystem: {dirPath: '" + c.dirPath + "'}}"
		}
		ctx := function.WithOrigin(t.Context(), &function.Origin{File: "api/comp.yaml", Dir: "api", Root: "api", Program: c.program, Folders: c.folders})
		rsp, err := Definition.Composition("v0.12.0").RunFunction(ctx, xfntest.Request(t, input, ""))
		if err != nil {
			t.Fatal(err)
		}
		results, made := rsp.GetResults(), rsp.GetDesired().GetResources()["a"].GetResource()
		if c.fatal == "" && (len(results) > 0 || object.Field(made, "v").GetNumberValue() != 7) ||
			c.fatal != "" && (len(results) != 1 || !strings.Contains(results[0].GetMessage(), c.fatal)) {
			t.Errorf("%+v gives %v", c, rsp)
		}
	}
}
