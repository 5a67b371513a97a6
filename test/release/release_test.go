//go:build release

// Package release tries fnpipe as users get it. "make test-release" runs it.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const root = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

// run returns all that a command prints, which must succeed.
func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// copyExamples returns a new folder, outside the checkout, that holds examples/.
func copyExamples(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
	return dir
}

// tryMainJob renders the example package with a program that has nothing else to rely on.
func tryMainJob(t *testing.T, program string) {
	t.Helper()
	dir := copyExamples(t)
	env := []string{"PATH=", "HOME=" + dir, "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=", "XDG_DATA_HOME="}
	if diff := run(t, dir, env, program, "render", "examples/shop", "--diff"); !strings.Contains(diff, "+  namespace: shop-staging") {
		t.Errorf("the diff sets no namespace:\n%s", diff)
	}
	run(t, dir, env, program, "render", "examples/shop")
	run(t, dir, env, program, "render", "examples/shop", "--check")
	run(t, dir, env, program, "create", "-l", "kcl", "-t", "composition", "made")
	if composed := run(t, dir, env, program, "compose", "made/example/xr.yaml", "made/composition.yaml", "--offline"); !strings.Contains(composed, "kind: ConfigMap") {
		t.Errorf("the KCL program composes no ConfigMap:\n%s", composed)
	}
}
