package xproject

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

const (
	crossplaneHead = "apiVersion: dev.crossplane.io/v1alpha1\nkind: Project\nspec:\n  repository: example.com/acme/p\n"
	upboundHead    = "apiVersion: meta.dev.upbound.io/v1alpha1\nkind: Project\nspec:\n  repository: xpkg.upbound.io/acme/p\n"
)

type files = map[string]string

func write(t *testing.T, all files) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range all {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFunction(t *testing.T) {
	dependencies := func(xpkgs ...string) files {
		return files{"crossplane-project.yaml": crossplaneHead + "  dependencies:\n  - {type: k8s}\n  - type: xpkg\n    xpkg: " + strings.Join(xpkgs, "\n  - type: xpkg\n    xpkg: ")}
	}
	embedding := func(head string, inFolder files) files {
		all := files{"upbound.yaml": head}
		for name, text := range inFolder {
			all["functions/f/"+name] = text
		}
		return all
	}
	const pinned, linked = "{kind: Function, package: r.example/org/fn, version: v0.9.2}", "[dependencies]\nmodels = { path = \"./model\" }\n"
	folder := filepath.Join("functions", "f")
	for _, c := range []struct {
		name  string
		files files
		ref   string
		want  crossplane.FunctionSpec
		fault string
	}{
		{"pin", dependencies(pinned, pinned), "org-fn", crossplane.FunctionSpec{Package: "r.example/org/fn", Version: "v0.9.2"}, ""},
		{"digest", dependencies("{kind: Function, package: org/fn, version: 'sha256:ab'}"), "org-fn", crossplane.FunctionSpec{Package: "org/fn@sha256:ab"}, ""},
		{"older spelling", files{"upbound.yaml": upboundHead + "  dependsOn: [{function: r.example/org/fn, version: '>=v1'}]"}, "org-fn", crossplane.FunctionSpec{Package: "r.example/org/fn", Version: ">=v1"}, ""},
		{"short name", dependencies(pinned), "fn", crossplane.FunctionSpec{Package: "r.example/org/fn", Version: "v0.9.2"}, ""},
		{name: "one short name twice", files: dependencies(pinned, "{kind: Function, package: other/fn}"), ref: "fn", fault: "(it has org-fn, other-fn)"},
		{name: "another name", files: dependencies(pinned), ref: "function-fn", fault: "(it has org-fn)"},
		{name: "no functions", files: dependencies("{kind: Provider, package: org/fn}", "{kind: Function, package: org/fn, apiOnly: true}"), ref: "org-fn", fault: "it has none"},
		{name: "one name twice", files: dependencies(pinned, "{kind: Function, package: other.example/org/fn}"), ref: "org-fn", fault: "two functions"},
		{"templates", embedding(crossplaneHead, files{"a.gotmpl": "", "b/c.tmpl": "", ".DS_Store": ""}), "acme-pf", crossplane.FunctionSpec{Package: "function-go-templating", Version: "v0.12.0", Folder: folder}, ""},
		{"KCL", embedding(upboundHead, files{"kcl.mod": "", "main.k": "# import models"}), "acme-pf", crossplane.FunctionSpec{Package: "function-kcl", Version: "v0.11.2", Folder: folder}, ""},
		{"Go", embedding(crossplaneHead, files{"go.mod": ""}), "acme-pf", crossplane.FunctionSpec{Folder: folder}, ""},
		{"own path", files{"upbound.yaml": upboundHead + "  paths: {functions: src}", "src/f/main.py": ""}, "acme-pf", crossplane.FunctionSpec{Folder: filepath.Join("src", "f")}, ""},
		{name: "no language", files: embedding(crossplaneHead, files{"a.gotmpl": "", "README.md": ""}), ref: "acme-pf", fault: "it has README.md"},
		{name: "unlisted", files: embedding(crossplaneHead+"  functions: [{source: Tarball, tarball: {name: t}}]", files{"go.mod": ""}), ref: "acme-pf", fault: "(it has acme-pt)"},
		{name: "tarball", files: files{"upbound.yaml": crossplaneHead + "  functions: [{source: Tarball, tarball: {name: t}}]"}, ref: "acme-pt", fault: "tarball"},
		{name: "KCL models", files: embedding(upboundHead, files{"kcl.mod": linked, "main.k": "\nimport models.v1"}), ref: "acme-pf", fault: `main.k:2 needs the generated models, which are absent; run "up project build"`},
		{name: "unimported KCL models", files: embedding(upboundHead, files{"kcl.mod": linked, "main.k": ""}), ref: "acme-pf", fault: "kcl.mod needs"},
		{name: "undeclared KCL models", files: embedding(crossplaneHead, files{"kcl.mod": "", "main.k": "import models.v1"}), ref: "acme-pf", fault: `"crossplane project build"`},
		{"present models", embedding(upboundHead, files{"kcl.mod": linked, "main.k": "import models.v1", "model/v1.k": ""}), "acme-pf", crossplane.FunctionSpec{Package: "function-kcl", Version: "v0.11.2", Folder: folder}, ""},
		{name: "Go models", files: embedding(crossplaneHead, files{"go.mod": "replace dev.crossplane.io/models => ../../schemas/go/models", "fn.go": `import "dev.crossplane.io/models/v1"`}), ref: "acme-pf", fault: "fn.go:1 needs"},
		{name: "Python models", files: embedding(crossplaneHead, files{"pyproject.toml": `"crossplane-models @ file:./../../schemas/python"`, "function/fn.py": ""}), ref: "acme-pf", fault: "pyproject.toml needs"},
		{name: "a path that leaves", files: files{"upbound.yaml": upboundHead + "  paths: {functions: ..}"}, fault: "inside the project"},
		{name: "no project", files: files{"upbound.yaml": "kind: Project"}, fault: "want a Project of"},
	} {
		t.Run(c.name, func(t *testing.T) {
			write(t, c.files)
			var fn crossplane.Function
			p, err := Load(Find("."))
			if err == nil {
				fn, err = p.Function(c.ref)
			}
			if c.fault == "" && (err != nil || fn.Spec != c.want) || !strings.Contains(fmt.Sprint(err), c.fault) {
				t.Errorf("got %+v, %v", fn.Spec, err)
			}
		})
	}
}

func TestObjectName(t *testing.T) {
	for repository, want := range map[string]string{
		"xpkg.upbound.io/upbound/configuration-aws-eks_eks":     "upbound-configuration-aws-ekseks",
		"localhost:5000/a.b/c":                                  "a-b-c",
		"r.example/" + strings.Repeat("a", 60) + "_b-cdefghijk": strings.Repeat("a", 60) + "b",
	} {
		if got := objectName(repository); got != want {
			t.Errorf("%s is named %s, want %s", repository, got, want)
		}
	}
}
