package templates

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// test/templates builds and runs them.

func TestEveryTemplateIsWhole(t *testing.T) {
	for _, template := range List() {
		files, err := Write(template.Language, template.Name, "shop")
		if err != nil {
			t.Fatal(err)
		}
		byPath := map[string][]byte{}
		for _, file := range files {
			if byPath[file.Path] != nil || len(file.Data) == 0 || strings.HasSuffix(file.Path, ".in") {
				t.Errorf("%v: %s is repeated, empty or misnamed", template, file.Path)
			}
			byPath[file.Path] = file.Data
		}
		for path, want := range map[string]string{"README.md": "# shop\n", ".gitignore": "/.func/\n", ".funcignore": "README.md"} {
			if !bytes.Contains(byPath[path], []byte(want)) {
				t.Errorf("%v: %s lacks %q", template, path, want)
			}
		}
		if bytes.Contains(byPath["package-lock.json"], []byte(`"resolved"`)) {
			t.Errorf("%v: package-lock.json names a registry; make it with --omit-lockfile-registry-resolved", template)
		}
		var file funcyaml.File
		if Defaults(template.Language, template.Name, &file); file.Kind() != template.Kind || file.Runtime != template.Language {
			t.Errorf("%v: func.yaml would be %+v", template, file)
		}
	}
}

func TestUnknownNamesListTheChoices(t *testing.T) {
	for _, test := range [][3]string{{"cobol", "http", "go, kcl, node, python"}, {"node", "krm", "http, cloudevents"}, {"go", "common", "krm"}} {
		if _, err := Write(test[0], test[1], "shop"); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%v: got %v", test, err)
		}
	}
}

// With the same versions, the tests compile Crossplane's SDK only once.
func TestCompositionSharesTheSDKsVersions(t *testing.T) {
	theirs, err := os.ReadFile("../../app/cli/testdata/sdk/go/go.sum")
	if err != nil {
		t.Fatal(err)
	}
	ours, err := embedded.ReadFile("_files/go/composition/go.mod.in")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(ours)) {
		requirement, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "require "), " //")
		if strings.Contains(requirement, " v") && !bytes.Contains(theirs, []byte(requirement+" h1:")) {
			t.Errorf("the SDK's test does not use %s", requirement)
		}
	}
}
