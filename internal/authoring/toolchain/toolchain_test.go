package toolchain

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// Tests that install dependencies are in test/templates.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeAll(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		check(t, writeFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func newSource(t *testing.T, runtime string, files map[string]string) Source {
	t.Helper()
	source := Source{Dir: t.TempDir(), File: &funcyaml.File{Runtime: runtime}, Files: slices.Sorted(maps.Keys(files))}
	writeAll(t, source.Dir, files)
	return source
}

func languageOf(t *testing.T, source Source) Toolchain {
	t.Helper()
	language, err := For(source.File.Runtime)
	check(t, err)
	return language
}

func listFiles(t *testing.T, dir string) string {
	t.Helper()
	var names []string
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return strings.Join(names, " ")
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestHostRefuses(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	for _, test := range []struct {
		runtime string
		kind    funcyaml.Kind
		files   files
		want    string
	}{
		{"go", "", files{"f.go": handleGo}, "go mod init"},
		{"go", "", files{"go.mod": ""}, "names no module"},
		{"go", "", files{"go.mod": oldGoMod, "f.go": "package f"}, "either a func New or a func Handle"},
		{"go", "", files{"go.mod": oldGoMod, "f.go": handleGo + "func New() {}"}, "not both"},
		{"go", "", files{"go.mod": oldGoMod, "f.go": "package f\nfunc {"}, "f.go:2:6"},
		{"go", "", files{"go.mod": oldGoMod, "f.go": handleGo + "var _ = missing"}, "undefined: missing"},
		{"go", "", files{"go.mod": oldGoMod, "f.go": "package f\nfunc Handle(int) {}"}, "f.go:2:1: Handle must"},
		{"go", "", files{"go.mod": oldGoMod, "f.go": "package f\ntype F int\nfunc New() *F\nfunc (*F) Handle() error"}, "invoke: cloudevent"},
		{"go", funcyaml.CloudEvent, files{"go.mod": oldGoMod, "f.go": handleGo}, "event.Event"},
		{"go", funcyaml.KRM, files{"go.mod": oldGoMod, "f.go": handleGo}, "package main"},
		{"go", "grpc", nil, `invoke is "grpc"`},
		{"node", funcyaml.KRM, nil, "go or python"},
		{"node", "", nil, "npm init"},
		{"node", "", files{"package.json": "{"}, "cannot read package.json"},
		{"typescript", "", files{"package.json": "\ufeff{}"}, "npm install faas-js-runtime"},
		{"python", "", files{"main.py": "", "functions/a.py": ""}, "no package `function`"},
		{"python", "", files{"func.py": "", "requirements.txt": "parliament-functions==0.1.0"}, "func's old layout"},
		{"rust", "", nil, "cargo init"},
		{"rust", "", files{"Cargo.toml": "", "src/main.rs": "fn main() {}"}, "LISTEN_ADDRESS"},
		{"quarkus", "", nil, "pom.xml"},
	} {
		source := newSource(t, test.runtime, test.files)
		source.File.Invoke = test.kind
		_, err := languageOf(t, source).Host(t.Context(), source, "127.0.0.1:1")
		wantError(t, err, test.want)
	}
}

func TestAssembleRefusesPlatform(t *testing.T) {
	t.Parallel()
	for _, runtime := range []string{"node", "python", "rust"} {
		source := newSource(t, runtime, nil)
		for _, platform := range []v1.Platform{{OS: "windows", Architecture: "amd64"}, {OS: "linux", Architecture: "mips"}} {
			_, err := languageOf(t, source).Assemble(t.Context(), source, platform)
			wantError(t, err, "cannot build for "+platform.String())
		}
	}
}

func TestPythonAssemblesOnlyWhatCanStart(t *testing.T) {
	t.Parallel()
	source := newSource(t, "python", map[string]string{"main.py": ""})
	_, err := languageOf(t, source).Assemble(t.Context(), source, v1.Platform{OS: "linux", Architecture: "amd64"})
	wantError(t, err, "no package `function`")
}

func TestNodeRefusesALockThatItWouldIgnore(t *testing.T) {
	t.Parallel()
	source := newSource(t, "node", map[string]string{"pnpm-lock.yaml": ""})
	_, err := languageOf(t, source).Assemble(t.Context(), source, v1.Platform{OS: "linux", Architecture: "amd64"})
	wantError(t, err, "would not keep to pnpm-lock.yaml")
}

func TestMissingTool(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("JAVA_HOME", "")
	for runtime, want := range map[string]string{"go": "go.dev", "node": "nodejs.org", "python": "python.org", "rust": "rustup.rs", "springboot": "adoptium.net"} {
		source := newSource(t, runtime, map[string]string{
			"go.mod": oldGoMod, "f.go": handleGo, "package.json": `{"dependencies": {"faas-js-runtime": "3"}}`,
			"pom.xml": "", "Cargo.toml": "", "main.rs": "LISTEN_ADDRESS", "src/function/__init__.py": "",
		})
		_, err := languageOf(t, source).Host(t.Context(), source, "127.0.0.1:1")
		wantError(t, err, want)
	}
}

func TestMirror(t *testing.T) {
	t.Parallel()
	source := newSource(t, "node", map[string]string{"same": "1", "changed": "new", "was-file/now": "", "was-folder": ""})
	to := t.TempDir()
	writeAll(t, to, map[string]string{"same": "1", "changed": "old", "was-file": "", "was-folder/a": "", "gone/a": "", "kept/a": "", "kept.stamp": ""})
	past := time.Unix(1e9, 0)
	check(t, os.Chtimes(filepath.Join(to, "same"), past, past))

	check(t, source.mirror(to, source.Files, "kept"))
	if got, want := listFiles(t, to), "changed kept/a kept.stamp same was-file/now was-folder"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if data, _ := os.ReadFile(filepath.Join(to, "changed")); string(data) != "new" {
		t.Errorf("the changed file has %q", data)
	}
	if info, err := os.Stat(filepath.Join(to, "same")); err != nil || !info.ModTime().Equal(past) {
		t.Error("the unchanged file was written")
	}

	check(t, os.Symlink("../elsewhere", filepath.Join(source.Dir, "link")))
	wantError(t, source.mirror(to, []string{"link"}, ""), "outside the project")
}

func TestOnce(t *testing.T) {
	t.Parallel()
	source := newSource(t, "node", map[string]string{"manifest": "1"})
	dir, fact := source.work("made"), "v1"
	var failure error
	for _, step := range []struct {
		name   string
		change func()
		builds bool
	}{
		{"at first", func() {}, true},
		{"with another file", func() { writeAll(t, source.Dir, map[string]string{"code": ""}) }, false},
		{"with a new manifest", func() { writeAll(t, source.Dir, map[string]string{"manifest": "2"}) }, true},
		{"with a new variable", func() { source.Env = []string{"A=1"} }, true},
		{"once it is forgotten", func() { check(t, Forget(source)) }, true},
		{"and no more after that", func() {}, false},
		{"without the folder", func() { check(t, os.RemoveAll(dir)) }, true},
		{"with a new tool that fails", func() { fact, failure = "v2", errors.New("failed") }, true},
		{"with the old tool again", func() { fact, failure = "v1", nil }, true},
	} {
		step.change()
		var built bool
		err := source.once(dir, []string{"manifest", "absent"}, []string{fact}, func() error { built = true; return failure })
		if built != step.builds || !errors.Is(err, failure) {
			t.Errorf("%s: built is %t, with the error %v", step.name, built, err)
		}
	}
}

func TestRustFromFuncStaysOnLoopback(t *testing.T) {
	t.Parallel()
	const original = `HttpServer::new(app).bind(("0.0.0.0", port))?.run()`
	source := newSource(t, "rust", map[string]string{"Cargo.toml": "", "src/main.rs": original})
	dir, err := rust{}.copy(source, "host")
	check(t, err)
	check(t, keepRustOn("127.0.0.1", dir, source))
	for dir, want := range map[string]string{source.Dir: original, dir: strings.Replace(original, "0.0.0.0", "127.0.0.1", 1)} {
		if got, _ := os.ReadFile(filepath.Join(dir, "src", "main.rs")); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSpringManagementAddress(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]bool{
		"management.server.port=9090":                             true,
		"management:\r\n  server:\r\n    port: 9090":              true,
		"# management.server.port=9090":                           false,
		"management:\n  endpoints: {}\n\nserver:\n  port: 8080\n": false,
	} {
		source := newSource(t, "springboot", map[string]string{"src/main/resources/application.yaml": config})
		if got := (springBoot{}).listen(source, "127.0.0.1", "1"); slices.Contains(got, "-Dmanagement.server.address=127.0.0.1") != want {
			t.Errorf("%q gave %v", config, got)
		}
	}
}

func TestStageLeavesOutLeftovers(t *testing.T) {
	t.Parallel()
	for runtime, want := range map[string]string{
		"node":    "env/lib/a env/pyvenv.cfg f/__pycache__/a.pyc f/target/a target/a",
		"quarkus": "env/lib/a env/pyvenv.cfg f/__pycache__/a.pyc f/target/a node_modules/a",
		"python":  "Procfile app.sh f/target/a fnpipe_launch.py node_modules/a requirements.txt target/a",
	} {
		source, dir := newSource(t, runtime, map[string]string{
			"env/lib/a": "", "env/pyvenv.cfg": "", "f/__pycache__/a.pyc": "", "f/target/a": "", "node_modules/a": "", "target/a": "",
		}), t.TempDir()
		_, err := languageOf(t, source).Stage(t.Context(), source, dir)
		check(t, err)
		if got := listFiles(t, dir); got != want {
			t.Errorf("%s: got %s, want %s", runtime, got, want)
		}
	}
}
