package toolchain_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/templates"
	"github.com/fnpipe/fnpipe/internal/toolchain"
)

func TestGoBuilds(t *testing.T) {
	source := toolchain.Source{Dir: t.TempDir(), File: &funcyaml.File{Runtime: "go"}}
	files, _ := templates.Write("go", "http", "f")
	for _, file := range files {
		_ = os.WriteFile(filepath.Join(source.Dir, file.Path), file.Data, file.Mode)
		source.Files = append(source.Files, file.Path)
	}
	language, _ := toolchain.For("go")
	if _, err := language.Host(t.Context(), source, "127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	if _, err := language.Assemble(t.Context(), source, v1.Platform{OS: "linux", Architecture: "amd64"}); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if _, err := language.Stage(t.Context(), source, dir); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("go", "-C", dir, "vet", "./...").CombinedOutput(); err != nil {
		t.Fatal(string(out))
	}
}
