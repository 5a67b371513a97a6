//go:build linux

package contract

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/run/confine"
)

// place is an executor, and the circumstances in which fnpipe uses it.
type place struct {
	name, executor string
	// unprivileged runs fnpipe as nobody, if the test is root.
	unprivileged bool
	// noNamespaces forbids them with seccomp, as a CI container does.
	noNamespaces bool
}

var (
	builtin   = place{name: "builtin", executor: "builtin"}
	binary    = place{name: "binary", executor: "binary"}
	remote    = place{name: "remote", executor: "remote"}
	sandbox   = place{name: "sandbox", executor: "sandbox"}
	rootless  = place{name: "rootless", executor: "sandbox", unprivileged: true}
	landlock  = place{name: "landlock", executor: "sandbox", unprivileged: true, noNamespaces: true}
	container = place{name: "container", executor: "container"}
)

// user is someone with a home, a current folder and a login to the registry.
type user struct {
	*testing.T
	place
	dir string
	env []string
}

func each(t *testing.T, places []place, test func(u *user)) {
	for _, p := range places {
		t.Run(p.name, func(t *testing.T) { test(p.user(t)) })
	}
}

func (p place) user(t *testing.T) *user {
	dir, err := os.MkdirTemp(scratch, "home")
	u := &user{T: t, place: p, dir: dir}
	u.check(errors.Join(err, registry.LogIn(dir), os.Mkdir(filepath.Join(dir, "tmp"), 0o755)))
	path := "/nonexistent"
	if p == container {
		program, err := engine()
		lacks(t, err)
		path = filepath.Dir(program)
	}
	if p.noNamespaces && !confine.Available().Landlock {
		lacks(t, errors.New("this kernel has no Landlock"))
	}
	// Tests share a cache, as runs do, unless they set their own.
	cache := filepath.Join(scratch, fmt.Sprint("cache-", u.uid()))
	u.check(errors.Join(os.MkdirAll(cache, 0o755), os.Chown(cache, u.uid(), -1)))
	// The proxy is closed, and takes every request that is not for loopback.
	u.env = []string{"HOME=" + dir, "TMPDIR=" + dir + "/tmp", "XDG_CACHE_HOME=" + cache, "PATH=" + path, "HTTPS_PROXY=http://127.0.0.1:1", "SECRET=hunter2"}
	return u
}

func (u *user) uid() int {
	if u.unprivileged && os.Getuid() == 0 {
		return oci.Nobody
	}
	return os.Getuid()
}

func (u *user) check(err error) {
	if u.Helper(); err != nil {
		u.Fatal(err)
	}
}

// write puts a file in the user's home, and returns its path.
func (u *user) write(name, text string) string {
	path := filepath.Join(u.dir, name)
	u.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
	return path
}

func (u *user) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(u.dir, name))
	return string(text)
}

// outcome is what a run of fnpipe showed.
type outcome struct {
	stdout, stderr string
	code           int
}

// start starts fnpipe, and returns it with a function that waits for it.
func (u *user) start(args ...string) (*os.Process, func() outcome) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(u.Context(), fnpipe, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = u.dir, u.env, &stdout, &stderr, 10*time.Second
	if u.uid() != os.Getuid() {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: oci.Nobody, Gid: oci.Nobody}}
		u.check(filepath.WalkDir(u.dir, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, oci.Nobody, oci.Nobody) }))
	}
	child, err := confine.Start(cmd, confine.Policy{Seccomp: u.noNamespaces})
	u.check(err)
	return cmd.Process, func() outcome {
		defer child.Release()
		_ = cmd.Wait()
		o := outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
		if u.executor == "sandbox" && !u.noNamespaces && strings.Contains(o.stdout+o.stderr, "user namespaces are not available") {
			lacks(u.T, errors.New(o.stderr))
		}
		return o
	}
}

func (u *user) run(args ...string) outcome {
	_, wait := u.start(args...)
	return wait()
}

// expect demands an exit code, and that each text is in the output.
func (u *user) expect(o outcome, code int, texts ...string) {
	u.Helper()
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			u.Fatalf("the output lacks %q:\n%s%s", text, o.stdout, o.stderr)
		}
	}
	if o.code != code {
		u.Fatalf("exit code %d, want %d:\n%s%s", o.code, code, o.stdout, o.stderr)
	}
}

const resources = "# a comment\napiVersion: v1\nkind: ConfigMap\nmetadata:\n    name: paint\n\ndata:\n    colour: red # stays\n    mode: '0644'\n"

// renderArgs writes a package whose one step has these fields, and returns how to render it.
func (u *user) renderArgs(step string, flags ...string) []string {
	u.write("pkg/paint.yaml", resources)
	u.write("pkg/Kptfile", "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: pkg}\npipeline:\n  mutators:\n  - {"+step+"}\n")
	return append([]string{"render", "pkg", "--results-dir=results", "--executor=" + u.executor}, flags...)
}

// composeArgs writes a Composition with one step, and returns how to run it on some XRs.
// function has the annotations of its Function, and step further fields.
func (u *user) composeArgs(composites int, image, annotations, step string, flags ...string) []string {
	var xrs string
	for i := range composites {
		xrs += fmt.Sprintf("---\napiVersion: example.org/v1\nkind: Thing\nmetadata: {name: thing-%d}\nspec: {size: 3}\n", i)
	}
	return append([]string{
		"compose", u.write("xr.yaml", xrs),
		u.write("composition.yaml", "apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nmetadata: {name: things}\nspec:\n"+
			"  compositeTypeRef: {apiVersion: example.org/v1, kind: Thing}\n  mode: Pipeline\n  pipeline:\n  - {step: only, functionRef: {name: fn}, "+step+"}\n"),
		u.write("functions.yaml", "apiVersion: pkg.crossplane.io/v1\nkind: Function\nmetadata: {name: fn, annotations: {"+annotations+"}}\nspec: {package: \""+image+"\"}\n"),
		"--executor=" + u.executor,
	}, flags...)
}

func krmStep(actions string) string {
	return fmt.Sprintf("image: %q, configMap: {try: %q}", probeImage, actions)
}

func compositionStep(actions string) string {
	return fmt.Sprintf("input: {apiVersion: example.org/v1, kind: Probe, try: %q}", actions)
}
