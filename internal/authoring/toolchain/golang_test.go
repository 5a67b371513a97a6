package toolchain

import (
	"bytes"
	"debug/elf"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

const (
	oldGoMod  = "module example.org/f\n\ngo 1.14\n"
	handleGo  = "package f\nimport \"net/http\"\nfunc Handle(http.ResponseWriter, *http.Request) {}\n"
	programGo = "package main\nfunc main() {}\n"
)

func TestGoHooks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGTERM")
	}
	t.Parallel()
	source := newSource(t, "go", map[string]string{"go.mod": oldGoMod, "gen.go": "//go:build ignore\n\n" + programGo, "f.go": `package f
import ("context"; "errors"; "fmt"; "net/http"; "os"; "syscall"; "time")
type F struct{ word string }
func New() *F { return &F{} }
func (f *F) Start(_ context.Context, env map[string]string) error { f.word = env["WORD"]; return nil }
func (*F) Stop(context.Context) error { fmt.Print("stopped"); return nil }
func (*F) Ready(context.Context) (bool, error) { return false, nil }
func (*F) Alive(context.Context) (bool, error) { return true, errors.New("unwell") }
func (f *F) Handle(w http.ResponseWriter, _ *http.Request) {
	syscall.Kill(os.Getpid(), syscall.SIGTERM)
	time.Sleep(100 * time.Millisecond)
	fmt.Print("answered, ")
	fmt.Fprint(w, f.word)
}`})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := listener.Addr().String()
	command, err := languageOf(t, source).Host(t.Context(), source, address)
	check(t, err)
	listener.Close()

	var log process.Log
	cmd := exec.CommandContext(t.Context(), command.Args[0])
	cmd.Env, cmd.Stdout, cmd.Stderr = append(command.Env, "WORD=a=b"), &log, &log
	check(t, cmd.Start())
	defer func() { _ = cmd.Process.Signal(syscall.SIGKILL) }()
	for _, test := range [][2]string{
		{"/health/readiness", "503 Service Unavailable NOT READY\n"},
		{"/health/liveness", "500 Internal Server Error unwell\n"},
		{"/any/path", "200 OK a=b"},
	} {
		if got := get(t, "http://"+address+test[0]); got != test[1] {
			t.Errorf("%s gave %q, want %q", test[0], got, test[1])
		}
	}
	if err := cmd.Wait(); err != nil || log.String() != "answered, stopped" {
		t.Errorf("it ended with %v, and printed %q", err, &log)
	}
	if goMod, _ := os.ReadFile(filepath.Join(source.Dir, "go.mod")); string(goMod) != oldGoMod {
		t.Errorf("go.mod became %q", goMod)
	}
}

func get(t *testing.T, url string) string {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		response, err := http.Get(url)
		if err != nil && time.Now().Before(deadline) {
			continue
		}
		check(t, err)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		return response.Status + " " + string(body)
	}
}

func TestGoAssemblesOnlyTheSource(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"go.mod": "module f\n\ngo 1.21\n", "static/page.txt": "a public page",
		"main.go": "package main\nimport \"embed\"\n//go:embed static\nvar files embed.FS\nfunc main() { files.Open(\"\") }\n",
	}
	var programs [][]byte
	for _, ignored := range []map[string]string{nil, {"static/key.txt": "a private key", "broken.go": "package main\nvar x int = nil"}} {
		source := newSource(t, "go", files)
		writeAll(t, source.Dir, ignored)
		program, err := languageOf(t, source).Assemble(t.Context(), source, v1.Platform{OS: "linux", Architecture: runtime.GOARCH})
		check(t, err)
		data, err := os.ReadFile(program.Code[0].From)
		check(t, err)
		programs = append(programs, data)
		if got := listFiles(t, program.Code[1].From); got != "static/page.txt" {
			t.Errorf("the other files are %s", got)
		}
	}
	if !bytes.Equal(programs[0], programs[1]) || !bytes.Contains(programs[1], []byte("a public page")) {
		t.Error("the folder or the ignored files changed the program")
	}
	program, err := elf.NewFile(bytes.NewReader(programs[0]))
	check(t, err)
	if program.Section(".interp") != nil {
		t.Error("the program is not static")
	}
}

func TestGoStage(t *testing.T) {
	t.Parallel()
	source, dir := newSource(t, "go", map[string]string{"go.mod": oldGoMod, "f.go": handleGo}), t.TempDir()
	env, err := languageOf(t, source).Stage(t.Context(), source, dir)
	check(t, err)
	target := strings.TrimPrefix(env[0], "BP_GO_TARGETS=")
	if out, err := exec.Command("go", "-C", dir, "build", "-o", "program", target).CombinedOutput(); err != nil || !paths.Lexists(dir+"/.s2i/bin/assemble") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestGoVersionKnowsOfOutsideSource(t *testing.T) {
	t.Parallel()
	for replacement, known := range map[string]bool{"./local": true, "example.org/b v1.0.0": true, "../beside": false} {
		source := newSource(t, "go", map[string]string{"go.mod": oldGoMod + "replace example.org/a => " + replacement + "\n"})
		version, err := languageOf(t, source).Version(t.Context(), source)
		if err != nil || strings.HasPrefix(version, "go1.") != known {
			t.Errorf("with %s: got %q, %v", replacement, version, err)
		}
	}
}

func TestGoLeavesAWorkspaceThatDoesNotUseIt(t *testing.T) {
	t.Parallel()
	for used, inWorkspace := range map[string]bool{"./other": false, "./f": true} {
		source := newSource(t, "go", map[string]string{
			"go.work": "go 1.21\nuse " + used + "\n", "other/go.mod": "module other\n", "f/go.mod": oldGoMod, "f/f.go": handleGo,
		})
		source.Dir, source.Files, source.Env = filepath.Join(source.Dir, "f"), []string{"f.go", "go.mod"}, []string{"GOWORK="}
		_, err := languageOf(t, source).Host(t.Context(), source, "127.0.0.1:1")
		check(t, err)
		if version, err := languageOf(t, source).Version(t.Context(), source); err != nil || (version == "") != inWorkspace {
			t.Errorf("with use %s: got the version %q, %v", used, version, err)
		}
	}
}

func TestGoImageBehavesAsTheHostsProgram(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("an image's program is for Linux")
	}
	t.Parallel()
	source := newSource(t, "go", map[string]string{
		"go.mod": "module example.org/all\n\ngo 1.21\n", "internal/word/word.go": "package word\nvar Word string\n",
		"fn/main.go":   "package main\nimport (\"time\"; \"example.org/all/internal/word\")\nfunc main() { time.LoadLocation(\"\"); print(word.Word, cgo) }\n",
		"fn/cgo.go":    "//go:build cgo\npackage main\nconst cgo = true\n",
		"fn/no_cgo.go": "//go:build !cgo\npackage main\nconst cgo = false\n",
	})
	source.Dir, source.Files = filepath.Join(source.Dir, "fn"), []string{"cgo.go", "main.go", "no_cgo.go"}
	native := v1.Platform{OS: "linux", Architecture: runtime.GOARCH}
	for _, variable := range []string{"GOFLAGS=-trimpath '-ldflags=-X example.org/all/internal/word.Word=set'", "BP_GO_BUILD_LDFLAGS=-X example.org/all/internal/word.Word=set"} {
		source.Env = []string{variable}
		command, err := languageOf(t, source).Host(t.Context(), source, "127.0.0.1:1")
		check(t, err)
		program, err := languageOf(t, source).Assemble(t.Context(), source, native)
		check(t, err)
		for _, name := range []string{command.Args[0], program.Code[0].From} {
			if out, err := exec.Command(name).CombinedOutput(); err != nil || string(out) != "setfalse" {
				t.Errorf("with %s, %s printed %q, %v", variable, name, out, err)
			}
		}
		if data, _ := os.ReadFile(program.Code[0].From); !bytes.Contains(data, []byte("Europe/Berlin")) {
			t.Error("the image's program has no time zones")
		}
	}
	source.Env = []string{"CGO_ENABLED=1"}
	_, err := languageOf(t, source).Assemble(t.Context(), source, native)
	wantError(t, err, "no C library")
}

func TestGoHandlerInASubfolderOfAModule(t *testing.T) {
	t.Parallel()
	source := newSource(t, "go", map[string]string{"go.mod": oldGoMod, "functions/f/f.go": handleGo})
	source.Dir, source.Files = filepath.Join(source.Dir, "functions", "f"), []string{"f.go"}
	language := languageOf(t, source)
	_, err := language.Assemble(t.Context(), source, v1.Platform{OS: "linux", Architecture: runtime.GOARCH})
	check(t, err)
	if version, err := language.Version(t.Context(), source); version != "" || err != nil {
		t.Errorf("a change in the rest of the module would go unnoticed: got %q, %v", version, err)
	}
	_, err = language.Stage(t.Context(), source, t.TempDir())
	wantError(t, err, "use --builder host")
}
