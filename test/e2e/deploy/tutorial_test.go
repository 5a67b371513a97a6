//go:build e2e

package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/internal/testkit/tutorial"
)

func TestTheTutorialOfFunctions(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	e2e.Check(t, os.Symlink(fnpipe, filepath.Join(bin, "fnpipe")))
	goCache := strings.TrimSpace(string(e2e.Must(exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output())(t)))
	tutorial.Reader{
		Env:  append(cliEnv(), "PATH="+bin+":"+os.Getenv("PATH"), "XDG_CACHE_HOME="+t.TempDir(), "GOCACHE="+goCache),
		Type: strings.NewReplacer("registry.example.com/team", shared.Registry+"/"+run+" --namespace "+shared.Functions).Replace,
	}.Follow(t, filepath.Join(e2e.Root(), "docs", "tutorial-functions.md"))
}
