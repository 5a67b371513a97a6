package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestComposeScripts(t *testing.T) {
	runScripts(t, "testdata/compose", func(env *testscript.Env) error {
		return os.CopyFS(filepath.Join(env.WorkDir, "example"), os.DirFS("../../../examples/composition"))
	})
}

func TestSplitAnnotations(t *testing.T) {
	got := splitAnnotations([]string{`a.io/x=run --set "a=1,b=2",a.io/y=2`, "z=3"})
	if want := []string{`a.io/x=run --set "a=1,b=2"`, "a.io/y=2", "z=3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSplitContext(t *testing.T) {
	got := splitContext([]string{`a=1;example.org/b={"dsn": "host=x;user=y"};c=z`, `d=host=x\;user=y`, "e=one; two=2"})
	want := []string{"a=1", `example.org/b={"dsn": "host=x;user=y"}`, "c=z", "d=host=x;user=y", "e=one; two=2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestServeIsInsecureOnlyOnLoopback(t *testing.T) {
	for address, allowed := range map[string]bool{"": true, "[::1]:0": true, ":0": false, "0.0.0.0:0": false} {
		if _, _, err := (&serveFlags{insecure: true, address: address}).endpoint(); (err == nil) != allowed {
			t.Errorf("--address %q: error %v", address, err)
		}
	}
}

// TestPythonSDK needs FNPIPE_TEST_PYTHON: an interpreter that has hack/requirements-test.txt.
func TestPythonSDK(t *testing.T) {
	python := os.Getenv("FNPIPE_TEST_PYTHON")
	if python == "" {
		skipOutsideCI(t, "FNPIPE_TEST_PYTHON is not set")
	}
	python, err := exec.LookPath(python)
	if err != nil {
		t.Fatal(err)
	}
	t.Run("program", func(t *testing.T) { runSDKScript(t, python, "testdata/sdk/python/function.py") })
	runScripts(t, "testdata/sdk/script", func(env *testscript.Env) error {
		server, err := filepath.Abs("../../authoring/embedded")
		env.Setenv("PYTHONPATH", server)
		env.Setenv("FUNCTION", "'"+python+"' -B -c 'import serve; serve.cli()' own")
		return err
	})
}

// TestGoSDK builds a module of its own, to keep the SDK's dependencies out of fnpipe's.
func TestGoSDK(t *testing.T) {
	program := filepath.Join(t.TempDir(), "function.exe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, ".")
	build.Dir, build.Env = "testdata/sdk/go", append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		skipOutsideCI(t, `cannot build the function; run "GOWORK=off go mod download" in `+build.Dir+"\n"+string(output))
	}
	runSDKScript(t, program)
}

func skipOutsideCI(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// runSDKScript puts a function, given as the paths of its command line, through the one script.
func runSDKScript(t *testing.T, paths ...string) {
	command := ""
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			t.Fatal(err)
		}
		command += "'" + absolute + "' "
	}
	runScripts(t, "testdata/sdk", func(env *testscript.Env) error {
		env.Setenv("FUNCTION", command)
		return nil
	})
}
