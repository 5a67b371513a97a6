// Package tutorial types along with a page of the manual, and compares what it sees with the page.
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
)

const (
	// shownFolder is what a page calls the folder that the reader works in.
	shownFolder = "/home/me/src"
	// varies stands on a page for output that differs from run to run. The command must succeed.
	varies = "...\n"
)

var (
	update = flag.Bool("update", false, "rewrite the output on the page")

	// block is a file to save, or commands with their output.
	block    = regexp.MustCompile("(?s)as `([^`\n]+)`:\n\n```[a-z]+\n(.*?)```|```console\n(.*?)```")
	duration = regexp.MustCompile(` *\d+\.\d+m?s\b`)
)

// Reader is somebody who starts in an empty folder.
type Reader struct {
	// Env is the whole environment. Its PATH has fnpipe.
	Env []string
	// Type turns a command of the page into what the shell is given.
	Type func(command string) string
	// StopAt, unless it is empty, is the heading from which on nothing is done.
	StopAt string
}

// Follow saves the page's files and runs its commands, in order.
func (r Reader) Follow(t *testing.T, page string) {
	data, err := os.ReadFile(page)
	must(t, err)
	written, rest := string(data), ""
	if r.StopAt != "" {
		at := strings.Index(written, "\n"+r.StopAt+"\n")
		if at < 0 {
			t.Fatalf("the page has no heading %q", r.StopAt)
		}
		written, rest = written[:at], written[at:]
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	commands := 0
	seen := block.ReplaceAllStringFunc(written, func(text string) string {
		parts := block.FindStringSubmatch(text)
		if parts[1] != "" {
			must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(parts[1])), 0o777))
			must(t, os.WriteFile(filepath.Join(dir, parts[1]), []byte(parts[2]), 0o666))
			return text
		}
		session := "```console\n"
		for line := range strings.Lines(parts[3]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				session += line + r.run(t, dir, command, strings.Contains(parts[3], line+varies))
				commands++
			}
		}
		return session + "```"
	})
	if commands == 0 {
		t.Fatal("the page has no command")
	}
	timeless := func(text string) []string { return strings.Split(duration.ReplaceAllString(text, "0s"), "\n") }
	if *update {
		must(t, os.WriteFile(page, []byte(seen+rest), 0o666))
	} else if diff := cmp.Diff(timeless(written), timeless(seen)); diff != "" {
		t.Errorf("the page (-) is not what its commands print (+); if that is right, run this with -update:\n%s", diff)
	}
}

// run returns a command's output as the page should have it.
func (r Reader) run(t *testing.T, dir, command string, outputVaries bool) string {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", r.Type(command))
	cmd.Dir, cmd.Env = dir, r.Env
	output, err := cmd.CombinedOutput()
	if err != nil && (len(output) == 0 || outputVaries) || err == nil && strings.Contains(string(output), "error:") {
		t.Errorf("%s: the exit code (%v) does not go with the output %q", command, err, output)
	}
	if outputVaries {
		return varies
	}
	return strings.ReplaceAll(string(output), dir, shownFolder)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
