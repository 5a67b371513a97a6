// Package kcltest gives tests KCL's engine, and modules to fetch.
package kcltest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Use builds fnpipe-kcl for one test and its subtests, names it in $FNPIPE_KCL, and returns its path.
func Use(t *testing.T) string {
	t.Helper()
	program := Build(t)
	t.Setenv("FNPIPE_KCL", program)
	return program
}

// Build is [Use] for a parallel test, which passes the path on itself.
func Build(t testing.TB) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "fnpipe-kcl")
	build := exec.Command("go", "build", "-o", program, "github.com/fnpipe/fnpipe/cmd/fnpipe-kcl")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("cannot build fnpipe-kcl: %v\n%s", err, output)
	}
	return program
}

// Write puts files, named with slashes, in a folder.
func Write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
