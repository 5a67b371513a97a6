package cli

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/testkit/librarytest"
)

// TestLibraryScripts gives each script the modules of modules.txtar, and its own files at $URL.
func TestLibraryScripts(t *testing.T) {
	proxy := librarytest.NewProxy(t)
	publishModules(t, proxy, "testdata/modules.txtar")
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, "testdata/library", func(env *testscript.Env) error {
		for name, value := range proxy.Env {
			env.Setenv(name, value)
		}
		env.Setenv("GOCACHE", strings.TrimSpace(string(buildCache)))
		return serveWorkDir(env)
	})
}

func TestConfinementScripts(t *testing.T) {
	if support := confine.Available(); !support.Landlock || !support.Seccomp {
		t.Skip("this machine lacks Landlock or seccomp")
	}
	runScripts(t, "testdata/confinement", serveWorkDir)
}

func serveWorkDir(env *testscript.Env) error {
	files := httptest.NewServer(http.FileServer(http.Dir(env.WorkDir)))
	env.Defer(files.Close)
	env.Setenv("URL", files.URL)
	return nil
}

// publishModules reads files that are named "MODULE VERSION [BRANCH...]: FILE". Each module is
// published as its files end, and gets a go.mod if it has none.
func publishModules(t *testing.T, proxy *librarytest.Proxy, name string) {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for i, file := range archive.Files {
		module, name, _ := strings.Cut(file.Name, ": ")
		if files[name] = string(file.Data); i+1 < len(archive.Files) && strings.HasPrefix(archive.Files[i+1].Name, module+": ") {
			continue
		}
		words := strings.Fields(module)
		if files["go.mod"] == "" {
			files["go.mod"] = "module " + words[0] + "\n\ngo 1.21\n"
		}
		if err := proxy.Publish(words[0], words[1], files, words[2:]...); err != nil {
			t.Fatal(err)
		}
		files = map[string]string{}
	}
}
