package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// eventually is a script that waits until a file has COUNT lines with a text: eventually FILE TEXT [COUNT].
const eventually = `#!/bin/sh
for _ in $(seq 3000); do
	[ "$(cat "$1" 2>/dev/null | grep -cF -- "$2")" -ge "${3:-1}" ] && exit
	sleep 0.05
done
cat "$1"
exit 1
`

// TestProjectScripts gives each script this machine's Go caches and settings for pip.
func TestProjectScripts(t *testing.T) { runScripts(t, "testdata/project", projectSetup(t)) }

func TestContainerRunScripts(t *testing.T) {
	scratch, err := os.MkdirTemp("", "podman") // t.TempDir is too long for its sockets
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(scratch) })
	podman, err := imagetest.Podman(scratch)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	runScripts(t, "testdata/containerrun", projectSetup(t, filepath.Dir(podman)))
}

func projectSetup(t *testing.T, path ...string) func(*testscript.Env) error {
	withGo, tools := buildtest.ScriptSetup(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(tools, "eventually"), []byte(eventually), 0o755); err != nil {
		t.Fatal(err)
	}
	path = append(path, tools)
	return func(env *testscript.Env) error {
		env.Setenv("PATH", strings.Join(append(path[:len(path):len(path)], env.Getenv("PATH")), string(os.PathListSeparator)))
		env.Setenv("CGO_ENABLED", "0") // as install builds, so that packages are compiled once
		for _, variable := range os.Environ() {
			if strings.HasPrefix(variable, "PIP_") {
				env.Vars = append(env.Vars, variable)
			}
		}
		return withGo(env)
	}
}
