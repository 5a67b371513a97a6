//go:build release

package release

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
)

const (
	repository     = "github.com/fnpipe/fnpipe"
	installCommand = "go install " + repository + "/cmd/fnpipe@main " + repository + "/cmd/fnpipe-kcl@main"
)

func apiPin(t *testing.T) module.Version {
	t.Helper()
	file, err := modfile.Parse("go.mod", read(t, root, "go.mod"), nil)
	must(t, err)
	i := slices.IndexFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == repository+"/api" })
	if i < 0 {
		t.Fatal("go.mod does not require the api module")
	}
	return file.Require[i].Mod
}

func TestTheAPIPinIsCurrent(t *testing.T) {
	pin := apiPin(t)
	// The go command adds the repository's licence to a module in a subfolder.
	sources := map[string]string{pin.String() + "/LICENSE": "LICENSE"}
	names := []string{pin.String() + "/LICENSE"}
	must(t, fs.WalkDir(os.DirFS(root), "api", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name := pin.String() + strings.TrimPrefix(path, "api")
			sources[name], names = path, append(names, name)
		}
		return err
	}))
	hash, err := dirhash.Hash1(names, func(name string) (io.ReadCloser, error) { return os.Open(filepath.Join(root, sources[name])) })
	must(t, err)
	if !bytes.Contains(read(t, root, "go.sum"), fmt.Appendln(nil, pin.Path, pin.Version, hash)) {
		t.Errorf("api has changed since %s; commit it, and run hack/pin-api", pin.Version)
	}
}

func TestTheAPIRequiresOnlyAPIMachinery(t *testing.T) {
	file, err := modfile.Parse("api/go.mod", read(t, root, "api", "go.mod"), nil)
	must(t, err)
	for _, r := range file.Require {
		if !r.Indirect && r.Mod.Path != "k8s.io/apimachinery" {
			t.Errorf("api requires %s", r.Mod.Path)
		}
	}
}

func TestGoInstall(t *testing.T) {
	bin := t.TempDir()
	run(t, bin, append(offline(t), "GOBIN="+bin, "GOWORK=off", "GOPRIVATE="+repository,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+publish(t)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+repository,
	), strings.Fields(installCommand)...)
	program := filepath.Join(bin, "fnpipe")
	if got := run(t, bin, nil, program, "--version"); !strings.HasPrefix(got, "fnpipe version v") {
		t.Errorf("--version prints %q", got)
	}
	tryMainJob(t, program)
}

// offline gives the go command an empty module cache, which it fills from this machine's.
func offline(t *testing.T) []string {
	t.Helper()
	return []string{
		"GOPROXY=file://" + filepath.Join(run(t, root, nil, "go", "env", "GOMODCACHE"), "cache", "download"), "GOSUMDB=off",
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath",
	}
}

// publish returns a git repository whose main branch is this checkout's last commit.
func publish(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, nil, "git", "init", "--quiet", "--initial-branch=main")
	source, err := filepath.Abs(root)
	must(t, err)
	pinned, err := module.PseudoVersionTime(apiPin(t).Version)
	must(t, err)
	if earlier, _ := exec.Command("git", "-C", source, "rev-list", "-1", fmt.Sprint("--before=@", pinned.Unix()-1), "HEAD").Output(); len(earlier) > 0 {
		run(t, dir, nil, "git", "pull", "--quiet", "--update-shallow", source, "HEAD")
		return dir
	}
	t.Log("this checkout's history does not reach the api pin, so a copy of it is pinned afresh")
	commit := func() {
		run(t, dir, nil, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--all", "--message=Publish")
	}
	run(t, dir, nil, "git", "--work-tree="+source, "add", "--all")
	run(t, dir, nil, "git", "checkout-index", "--all")
	commit()
	run(t, dir, nil, "hack/pin-api")
	commit()
	return dir
}
