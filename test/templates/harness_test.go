//go:build templates && linux

// Package templates_test takes every template from create to a reply. It installs
// dependencies from the package registries that this machine is set up to use.
package templates_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/project"
)

// scratch holds what the tests share.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "fnpipe-templates"); err != nil {
		panic(err)
	}
	// Optimizing Rust's dependencies would take most of the time, and show nothing more.
	for name, value := range map[string]string{"CGO_ENABLED": "0", "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0", "CARGO_PROFILE_DEV_DEBUG": "0"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// buildCLI takes the program that $FNPIPE_TEST_CLI names, if there is one.
var buildCLI = sync.OnceValues(func() ([]byte, error) {
	if built := os.Getenv("FNPIPE_TEST_CLI"); built != "" {
		return nil, os.Symlink(built, filepath.Join(scratch, "fnpipe"))
	}
	return exec.Command("go", "build", "-o", scratch, "../../cmd/fnpipe").CombinedOutput()
})

// fnpipe returns the start of a command line that has a library of its own in home.
func fnpipe(t *testing.T, home string) []string {
	t.Helper()
	if out, err := buildCLI(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return []string{"env", "XDG_DATA_HOME=" + home, filepath.Join(scratch, "fnpipe")}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func need(t *testing.T, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// run returns a command's standard output.
func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var log process.Log
	cmd := process.Command(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(args, " "), err, out, &log)
	}
	return string(out)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func create(t *testing.T, language, template string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "sample")
	run(t, ".", append(fnpipe(t, t.TempDir()), "create", "-l", language, "-t", template, dir)...)
	return dir
}

func open(t *testing.T, dir string) (toolchain.Toolchain, toolchain.Source) {
	t.Helper()
	opened, err := project.Open(dir)
	check(t, err)
	files, err := opened.Files()
	check(t, err)
	language, err := toolchain.For(opened.Runtime)
	check(t, err)
	files = slices.DeleteFunc(files, func(name string) bool { return name == "func.yaml" })
	return language, toolchain.Source{Dir: dir, File: &opened.File, Files: files}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// server is a process that listens.
type server struct {
	address string
	cmd     *exec.Cmd
	log     process.Log
	exited  chan struct{}
}

func start(t *testing.T, command *toolchain.Command, address string) *server {
	t.Helper()
	s := &server{address: address, cmd: exec.Command(command.Args[0], command.Args[1:]...), exited: make(chan struct{})}
	s.cmd.Dir, s.cmd.Env, s.cmd.Stdout, s.cmd.Stderr = command.Dir, append(os.Environ(), command.Env...), &s.log, &s.log
	check(t, s.cmd.Start())
	go func() {
		_ = s.cmd.Wait()
		close(s.exited)
	}()
	t.Cleanup(func() {
		s.stop(t)
		if t.Failed() {
			t.Log(s.log.String())
		}
	})
	s.waitUntil(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return s
}

// waitUntil is bounded by go test's timeout, since a build may come first.
func (s *server) waitUntil(t *testing.T, done func() bool) {
	t.Helper()
	for !done() {
		select {
		case <-s.exited:
			t.Fatal("the function exited")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func host(t *testing.T, dir string) *server {
	t.Helper()
	language, source := open(t, dir)
	address := freeAddress(t)
	command, err := language.Host(t.Context(), source, address)
	check(t, err)
	return start(t, command, address)
}

func (s *server) stop(t *testing.T) {
	t.Helper()
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-s.exited:
	case <-time.After(time.Minute):
		_ = s.cmd.Process.Kill()
		t.Error("the function does not stop on SIGTERM")
	}
}

// call returns the status line, the headers in lower case and the body. With no body it is a GET.
func (s *server) call(t *testing.T, path, body string, headers ...string) string {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequest(method, "http://"+s.address+path, strings.NewReader(body))
	check(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(t, err)
	var head strings.Builder
	check(t, response.Header.Write(&head))
	return fmt.Sprintf("status %d\n%s\n%s", response.StatusCode, strings.ToLower(head.String()), data)
}

// listensOnlyThere fails if the process or one below it has any other listening socket.
func (s *server) listensOnlyThere(t *testing.T) {
	t.Helper()
	owned := map[string]bool{}
	for pids := []string{strconv.Itoa(s.cmd.Process.Pid)}; len(pids) > 0; pids = pids[1:] {
		descriptors, _ := filepath.Glob("/proc/" + pids[0] + "/fd/*")
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			owned[target] = true
		}
		pids = append(pids, children(pids[0])...)
	}
	var listening []string
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table)
		for line := range strings.Lines(string(data)) {
			if row := strings.Fields(line); len(row) > 9 && row[3] == "0A" && owned["socket:["+row[9]+"]"] {
				listening = append(listening, strings.TrimPrefix(row[1], "0000000000000000FFFF0000"))
			}
		}
	}
	_, text, _ := net.SplitHostPort(s.address)
	port, _ := strconv.Atoi(text)
	if want := []string{fmt.Sprintf("0100007F:%04X", port)}; !slices.Equal(slices.Compact(listening), want) {
		t.Errorf("it listens on %v, want %v", listening, want)
	}
}

func children(parent string) (pids []string) {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, status := range statuses {
		if data, _ := os.ReadFile(status); strings.Contains(string(data), "\nPPid:\t"+parent+"\n") {
			pids = append(pids, filepath.Base(filepath.Dir(status)))
		}
	}
	return pids
}
