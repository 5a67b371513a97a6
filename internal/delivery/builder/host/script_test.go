package host_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// TestScripts runs what it builds, so it needs the real program, which has the sandbox.
func TestScripts(t *testing.T) {
	bin := t.TempDir()
	compile := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "../../../../cmd/fnpipe")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	repository, err := filepath.Abs("../../../..")
	check(t, err)
	setup := buildtest.ScriptSetup(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("PIP_NO_INDEX", "1")
			env.Setenv("REPOSITORY", repository)
			err := setup(env)
			env.Setenv("DOCKER_CONFIG", env.Getenv("LOGIN"))
			env.Setenv("FUNC_REGISTRY", env.Getenv("REGISTRY"))
			return err
		},
		Condition: needs,
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"python-base": pushPythonBase},
	})
}

// needs is [needs:PROGRAM] or [needs:namespaces], which CI must have.
func needs(condition string) (bool, error) {
	_, err := exec.LookPath(strings.TrimPrefix(condition, "needs:"))
	if condition == "needs:namespaces" {
		err = exec.Command("unshare", "--user", "--map-root-user", "--mount", "--net", "true").Run()
	}
	if os.Getenv("CI") != "" {
		return true, err
	}
	return err == nil, nil
}

// python-base pushes this machine's Python as $FUNC_BASE_IMAGE.
func pushPythonBase(ts *testscript.TestScript, _ bool, _ []string) {
	image, err := imagetest.PythonBase()
	ts.Check(err)
	ref, err := name.ParseReference(ts.Getenv("REGISTRY") + "/python")
	ts.Check(err)
	ts.Check(remote.Write(ref, image, remote.WithAuthFromKeychain(&imagetest.Registry{})))
	ts.Setenv("FUNC_BASE_IMAGE", ref.String())
}
