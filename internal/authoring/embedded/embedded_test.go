package embedded

import (
	"os"
	"os/exec"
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
	if out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); string(out) != "built" {
		t.Errorf("the program says %q, %v", out, err)
	}
	if left, _ := os.ReadDir(dir); len(left) != len(files) {
		t.Errorf("the folder has %v", left)
	}
}
