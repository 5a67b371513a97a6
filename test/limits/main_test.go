//go:build linux

// Package limits runs the real program on input past its limits, on files as
// other systems save them, and with kills.
package limits

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

// memoryCap is the memory in bytes within which every refusal must come.
const memoryCap = 2 << 30

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "limits"); err != nil {
		log.Fatal(err)
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", scratch, "../../cmd/fnpipe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", errors.Join(err, os.RemoveAll(scratch)), output)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

type files = map[string]string

func folder(t *testing.T, contents files) string {
	t.Helper()
	dir := t.TempDir()
	check(t, workload.Write(dir, contents))
	return dir
}

func contentsOf(t *testing.T, dir string) files {
	t.Helper()
	contents := files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		contents[name] = string(data)
		return err
	}))
	return contents
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell returns a command line that is to run in a folder, which is also its
// home, under the cap on memory.
func shell(t *testing.T, dir, line string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", fmt.Sprintf("ulimit -d %d && %s", memoryCap>>10, line))
	// Each core's thread takes from the cap, and reads a file of its own.
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + scratch + ":/usr/bin:/bin", "GOMAXPROCS=2"}
	return cmd
}

func run(t *testing.T, dir, line string) (stdout, stderr string, exitCode int) {
	t.Helper()
	var out, log strings.Builder
	cmd := shell(t, dir, line)
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

func kptfile(steps ...string) string {
	text := "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: test\npipeline:\n  mutators:\n"
	for _, step := range steps {
		text += "  - " + step + "\n"
	}
	return text
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func starlarkStep(source string) string {
	return fmt.Sprintf("{function: starlark, configMap: {source: %q}}", source)
}
