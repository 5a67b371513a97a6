package embedded

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestBuildLeavesTheProjectAlone(t *testing.T) {
	dir, files := t.TempDir(), fstest.MapFS{
		"go.mod":  {Data: []byte("module f\n\ngo 1.21\n")},
		"main.go": {Data: []byte("package main\n\nfunc main() { print(`built`) }\n")},
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	command, err := Builder{CacheDir: t.TempDir(), Offline: true}.Build(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), command.Args[0], command.Args[1:]...).CombinedOutput(); string(out) != "built" {
		t.Errorf("the program says %q, %v", out, err)
	}
	if left, _ := os.ReadDir(dir); len(left) != len(files) {
		t.Errorf("the folder has %v", left)
	}
}

func TestTheBuildOfAFolderThatIsGoneIsRemoved(t *testing.T) {
	builder, kept, gone := Builder{CacheDir: t.TempDir()}, t.TempDir(), t.TempDir()
	keptBuild, keptErr := builder.folderFor(kept)
	goneBuild, goneErr := builder.folderFor(gone)
	removeErr := os.Remove(gone)
	_, err := builder.folderFor(t.TempDir())
	if err := errors.Join(keptErr, goneErr, removeErr, err); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(keptBuild); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(goneBuild); err == nil {
		t.Error("the build is still there")
	}
}

func TestPythonFindsADependencyBesideTheFunction(t *testing.T) {
	if exec.CommandContext(t.Context(), "python3", "-c", "import pip, venv").Run() != nil {
		t.Skip("there is no Python with pip")
	}
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	err := archive.AddFS(fstest.MapFS{
		"names.py":                     {Data: []byte("NAME = 'beside'")},
		"names-1.0.dist-info/METADATA": {Data: []byte("Metadata-Version: 2.1\nName: names\nVersion: 1.0\n")},
		"names-1.0.dist-info/WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		"names-1.0.dist-info/RECORD":   {},
	})
	project := t.TempDir()
	if err = errors.Join(err, archive.Close()); err == nil {
		err = os.CopyFS(project, fstest.MapFS{
			"names-1.0-py3-none-any.whl":   {Data: wheel.Bytes()},
			"functions/f/pyproject.toml":   {Data: []byte("[project]\ndependencies = ['names @ file:./../../names-1.0-py3-none-any.whl']\n")},
			"functions/f/function/main.py": {Data: []byte("import names\n\ndef cli():\n    print(names.NAME, end='')\n")},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	command, err := Builder{CacheDir: t.TempDir(), Offline: true}.Build(t.Context(), filepath.Join(project, "functions", "f"))
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), command.Args[0], command.Args[1:]...).CombinedOutput(); string(out) != "beside" {
		t.Errorf("the program says %q, %v", out, err)
	}
}
