//go:build unix

// Package mcp tests "fnpipe mcp" as an agent meets it: through the official Python SDK.
package mcp

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fnpipe/fnpipe/executor/sandbox"
	"github.com/fnpipe/fnpipe/internal/app/cli"
	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/mcptest"
)

type args = mcptest.Args

var has, lacks = mcptest.Has, mcptest.Lacks

func TestMain(m *testing.M) {
	sandbox.Init()
	testscript.Main(m, map[string]func(){"fnpipe": func() { os.Exit(cli.Main()) }})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is a server's folder, "served", with the user's own folders and "outside" beside it.
type world struct {
	mcptest.Server
	t    *testing.T
	root string
}

func newWorld(t *testing.T, flags ...string) *world {
	t.Parallel()
	program, err := exec.LookPath("fnpipe")
	check(t, err)
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	archive, err := txtar.ParseFile("testdata/world.txtar")
	check(t, err)
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	check(t, err)
	w := &world{t: t, root: root}
	for _, file := range archive.Files {
		w.write(file.Name, string(file.Data))
	}
	w.Server = mcptest.Server{Program: program, Dir: w.path("served"), Flags: flags, Env: []string{
		"XDG_CONFIG_HOME=" + w.path("config"), "XDG_DATA_HOME=" + w.path("data"), "XDG_CACHE_HOME=" + w.path("cache"),
		"DOCKER_CONFIG=" + w.path(".docker"), "KUBECONFIG=" + w.path("no-kubeconfig"), "KUBERNETES_SERVICE_HOST=",
		"KRM_FN_RUNTIME=none", "KPT_IMAGE_PREFIX=", "FNPIPE_RUNNER=", "FNPIPE_ENABLE_MCP_WRITE=",
		"GOCACHE=" + strings.TrimSpace(string(goCache)), "GOPROXY=off", "GORACE=atexit_sleep_ms=0",
	}}
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) write(name, text string) {
	buildtest.Write(w.t, w.root, map[string]string{name: strings.ReplaceAll(text, "$ROOT", w.root)})
}

func (w *world) read(name string) string {
	text, err := os.ReadFile(w.path(name))
	check(w.t, err)
	return string(text)
}

func (w *world) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

func (w *world) link(name, target string) {
	check(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	check(w.t, os.Symlink(target, w.path(name)))
}

// pipeline writes a package that has one step, and a ConfigMap.
func (w *world) pipeline(name, step string) args {
	w.write("served/"+name+"/Kptfile", "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: p}\npipeline:\n  mutators:\n  - "+step+"\n")
	w.write("served/"+name+"/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n")
	return args{"package": name}
}

func (w *world) connect() *mcptest.Client { return mcptest.Connect(w.t, w.Server) }

// prints returns the standard output of the command line.
func (w *world) prints(words ...string) string {
	w.t.Helper()
	output, err := w.Command(words...).Output()
	check(w.t, err)
	return string(output)
}
