//go:build templates && linux

package templates_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// install runs commands in a copy of testdata/linters, and returns that folder.
func install(name string, commands ...[]string) (string, error) {
	dir := filepath.Join(scratch, name)
	if err := os.CopyFS(dir, os.DirFS("testdata/linters")); err != nil {
		return "", err
	}
	for _, args := range commands {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%v: %w\n%s", args, err, out)
		}
	}
	return dir, nil
}

var (
	nodeLinters = sync.OnceValues(func() (string, error) {
		return install("node", []string{"npm", "ci", "--prefer-offline"})
	})
	pythonLinters = sync.OnceValues(func() (string, error) {
		return install("python", []string{"python3", "-m", "pip", "install", "--no-compile", "--target", "lib", "-r", "requirements.txt"})
	})
)

func eslint(t *testing.T, dir string) {
	t.Helper()
	linters, err := nodeLinters()
	check(t, err)
	run(t, dir, linters+"/node_modules/.bin/eslint", "--config", linters+"/eslint.config.mjs", "--max-warnings", "0", ".")
}

// checkJS holds JavaScript to the types in its comments.
func checkJS(t *testing.T, dir, file string) {
	t.Helper()
	linters, err := nodeLinters()
	check(t, err)
	run(t, dir, linters+"/node_modules/.bin/tsc", "--noEmit", "--strict", "--allowJs", "--checkJs", "--skipLibCheck", "--target", "es2023",
		"--module", "node16", "--typeRoots", linters+"/node_modules/@types", "--types", "node", file)
}

// lintPython checks a folder, and the types of source in it. It returns a command line
// that runs a linter's module with the interpreter.
func lintPython(t *testing.T, dir, interpreter, source string) []string {
	t.Helper()
	linters, err := pythonLinters()
	check(t, err)
	python := []string{"env", "PYTHONPATH=" + linters + "/lib", interpreter, "-m"}
	run(t, dir, linters+"/lib/bin/ruff", "check", "--no-cache", ".")
	run(t, dir, linters+"/lib/bin/ruff", "format", "--no-cache", "--check", ".")
	run(t, dir, append(python, "mypy", "--strict", "--allow-untyped-calls", "--allow-untyped-decorators", source)...)
	return python
}

// testAndLint runs a project's own test, and its language's linter and type checker.
func testAndLint(t *testing.T, dir, language string) {
	switch language {
	case "go":
		contains(t, run(t, dir, "go", "test", "-v", "."), "--- PASS")
		run(t, dir, "go", "vet", ".")
		if _, err := os.Stat(dir + "/.func/toolchain/main"); err == nil {
			run(t, dir, "go", "vet", "./.func/toolchain/main")
		}
		if unformatted := run(t, dir, "gofmt", "-l", "."); unformatted != "" {
			t.Errorf("not formatted:\n%s", unformatted)
		}
	case "node", "typescript":
		// This is what `npm ci` would install again. TypeScript's test runs tsc.
		check(t, os.Rename(dir+"/.func/toolchain/host/app/node_modules", dir+"/node_modules"))
		contains(t, run(t, dir, "npm", "test"), "pass 1")
		eslint(t, dir)
		if language == "node" {
			checkJS(t, dir, "index.js")
		}
	case "python":
		python := lintPython(t, dir, dir+"/.func/toolchain/host/venv/bin/python", "function")
		contains(t, run(t, dir, append(python, "pytest")...), "1 passed")
	case "rust":
		target := "--target-dir=" + dir + "/.func/toolchain/target"
		contains(t, run(t, dir, "cargo", "test", "--locked", target), "1 passed")
		run(t, dir, "cargo", "clippy", "--locked", "--all-targets", target, "--", "--deny", "warnings")
		run(t, dir, "cargo", "fmt", "--check")
	default:
		contains(t, run(t, dir, "mvn", "--batch-mode", "-Dmaven.compiler.failOnWarning", "test"), "Tests run: 1, Failures: 0")
	}
}

func TestLintScaffolds(t *testing.T) {
	t.Parallel()
	need(t, "node", "npm", "python3")
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("../../internal/authoring/toolchain/_scaffold")))
	eslint(t, dir)
	checkJS(t, dir, "node/launch.cjs")
	lintPython(t, dir, "python3", "python")
}
