package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fnpipe/fnpipe/executor/builtin"
)

func TestEachBuiltinsExampleRuns(t *testing.T) {
	runExamples(t, func(id string) bool { return !needsKCL(id) })
}

func needsKCL(id string) bool { return strings.HasSuffix(id, "-kcl") }

// runExamples runs what "fnpipe doc" prints for some of the builtins.
func runExamples(t *testing.T, wanted func(id string) bool, env ...string) {
	for _, f := range builtin.Functions() {
		if !wanted(f.ID) {
			continue
		}
		t.Run(f.ID, func(t *testing.T) {
			t.Parallel()
			var page strings.Builder
			if err := (&app{stdout: &page}).printDoc(f.ID); err != nil {
				t.Fatal(err)
			}
			dir, ran := t.TempDir(), false
			for _, file := range txtar.Parse([]byte(page.String())).Files {
				if line, isCommand := strings.CutPrefix(file.Name, "$ "); isCommand {
					checkExample(t, dir, line, string(file.Data), env)
					ran = true
				} else if err := os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if !ran {
				t.Error("the page has no command")
			}
		})
	}
}

// checkExample demands each run of lines between two "..." in order, and failure only of an example that shows an error.
func checkExample(t *testing.T, dir, line, want string, env []string) {
	args, err := shlex.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), args[0], slices.Insert(args[1:], 1, "--offline")...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}, env...)
	output, err := cmd.CombinedOutput()
	if (err != nil) != strings.Contains(want, "error:") || strings.Trim(want, ".\n") == "" {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	rest := string(output)
	for lines := range strings.SplitSeq(want, "...\n") {
		var found bool
		if _, rest, found = strings.Cut(rest, lines); !found {
			t.Fatalf("%s prints\n%s\nwhich lacks\n%s", line, output, lines)
		}
	}
}
