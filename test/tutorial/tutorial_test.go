//go:build unix

// Package tutorial types along with the tutorials, and compares what it sees with their pages.
package tutorial

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/internal/app/cli"
)

var (
	update = flag.Bool("update", false, "rewrite the output on the page")

	// block is a file to save, or commands with their output.
	block    = regexp.MustCompile("(?s)as `([^`\n]+)`:\n\n```yaml\n(.*?)```|```console\n(.*?)```")
	duration = regexp.MustCompile(` *\d+\.\d+m?s\b`)
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "fnpipe" {
		os.Exit(cli.Main())
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCompositions(t *testing.T) { typeAlong(t, "../../docs/tutorial-compositions.md") }

func TestPackages(t *testing.T) { typeAlong(t, "../../docs/tutorial-packages.md") }

func typeAlong(t *testing.T, page string) {
	t.Parallel()
	written, err := os.ReadFile(page)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	home, dir, commands := t.TempDir(), t.TempDir(), 0
	must(t, os.Symlink(self, filepath.Join(home, "fnpipe")))
	// A function that is not built in must fail, and not be pulled.
	env := []string{
		"HOME=" + home, "PATH=" + home + ":" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0",
		"HTTPS_PROXY=http://127.0.0.1:1", "DOCKER_HOST=tcp://127.0.0.1:1", "KUBECONFIG=" + filepath.Join(home, "none"),
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.org", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.org",
	}
	seen := block.ReplaceAllStringFunc(string(written), func(text string) string {
		parts := block.FindStringSubmatch(text)
		if parts[1] != "" {
			must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(parts[1])), 0o777))
			must(t, os.WriteFile(filepath.Join(dir, parts[1]), []byte(parts[2]), 0o666))
			return text
		}
		session := "```console\n"
		for line := range strings.Lines(parts[3]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				cmd := exec.CommandContext(t.Context(), "sh", "-c", `fnpipe() { command fnpipe "$@" --offline; }; `+command)
				cmd.Dir, cmd.Env = dir, env
				output, err := cmd.CombinedOutput()
				if err != nil && len(output) == 0 || err == nil && strings.Contains(string(output), "error:") {
					t.Errorf("%s: the exit code (%v) does not go with the output %q", command, err, output)
				}
				session, commands = session+line+string(output), commands+1
			}
		}
		return session + "```"
	})
	if commands == 0 {
		t.Fatal("the page has no command")
	}
	timeless := func(text string) []string { return strings.Split(duration.ReplaceAllString(text, "0s"), "\n") }
	if *update {
		must(t, os.WriteFile(page, []byte(seen), 0o666))
	} else if diff := cmp.Diff(timeless(string(written)), timeless(seen)); diff != "" {
		t.Errorf("the page (-) is not what its commands print (+); if that is right, run this with -update:\n%s", diff)
	}
}
