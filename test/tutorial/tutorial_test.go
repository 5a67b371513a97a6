//go:build unix

// Package tutorial types along with the tutorials, and compares what it sees with their pages.
package tutorial

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/app/cli"
	"github.com/fnpipe/fnpipe/internal/testkit/tutorial"
	"github.com/fnpipe/fnpipe/project"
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

func TestCompositions(t *testing.T) { newReader(t).Follow(t, "../../docs/tutorial-compositions.md") }

func TestPackages(t *testing.T) { newReader(t).Follow(t, "../../docs/tutorial-packages.md") }

// The end-to-end tests go on to deploy it.
func TestFunctions(t *testing.T) {
	reader := newReader(t)
	reader.StopAt = "## Deploy it"
	// The tutorial runs offline, so Go's cache must have the template's modules.
	dir := t.TempDir()
	_, err := project.Create(t.Context(), project.CreateOptions{Dir: dir, Name: "audit", Language: "go", Template: "krm"})
	must(t, err)
	if output, err := exec.CommandContext(t.Context(), "go", "-C", dir, "list", "-deps", ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	shared := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"}
	values, err := exec.CommandContext(t.Context(), "go", append([]string{"env"}, shared...)...).Output()
	must(t, err)
	for i, value := range strings.Split(string(values), "\n")[:len(shared)] {
		reader.Env = append(reader.Env, shared[i]+"="+value)
	}
	reader.Follow(t, "../../docs/tutorial-functions.md")
}

func newReader(t *testing.T) tutorial.Reader {
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	home := t.TempDir()
	must(t, os.Symlink(self, filepath.Join(home, "fnpipe")))
	// A function that is not built in must fail, and not be pulled.
	const offline = `fnpipe() { case $1 in create|invoke) command fnpipe "$@";; *) command fnpipe "$@" --offline;; esac; }; `
	return tutorial.Reader{Type: func(command string) string { return offline + command }, Env: []string{
		"HOME=" + home, "PATH=" + home + ":" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "GOPROXY=off",
		"HTTPS_PROXY=http://127.0.0.1:1", "DOCKER_HOST=tcp://127.0.0.1:1", "KUBECONFIG=" + filepath.Join(home, "none"),
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.org", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.org",
	}}
}
