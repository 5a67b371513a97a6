package project

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func runGit(t *testing.T, dir string, args ...string) {
	t.Helper()
	if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v: %s", args, err, out)
	}
}

// wantSelection compares lists of names between spaces, without the files that every project has.
func wantSelection(t *testing.T, p *Project, files, gitIgnored, credentials string) {
	t.Helper()
	s := must(p.BuildFiles(t.Context()))
	s.Files = slices.DeleteFunc(s.Files, func(name string) bool { return name == "func.yaml" || strings.HasSuffix(name, "ignore") })
	got := []string{strings.Join(s.Files, " "), strings.Join(s.GitIgnored, " "), strings.Join(s.Credentials, " ")}
	if diff := cmp.Diff([]string{files, gitIgnored, credentials}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBuildFilesFollowGit(t *testing.T) {
	config := folder(t, "git/ignore", "global\n")
	t.Setenv("XDG_CONFIG_HOME", config)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	top := folder(t, ".gitignore", "parent\n/f/anchored\n", "f/func.yaml", minimal,
		"f/.gitignore", "*.log\ngen/\ndist/\ncache/\nfunc.yaml\n", "f/.funcignore", "listed.log\n!gen/\n!dist/app.js\n!wanted.log\n",
		"f/a/.gitignore", "nested\n!kept.log\n", "f/module/.gitignore", "own\n",
		"f/parent", "", "f/anchored", "", "f/global", "", "f/excluded", "", "f/a/nested", "", "f/a/kept.log", "", "f/tracked.log", "",
		"f/listed.log", "", "f/wanted.log", "", "f/gen/a.go", "", "f/gen/.env", "", "f/dist/app.js", "", "f/dist/map", "", "f/cache/a/b", "",
		"f/module/own", "", "f/module/b.log", "")
	dir := filepath.Join(top, "f")
	runGit(t, top, "init", "-q")
	runGit(t, dir, "init", "-q", "module")
	runGit(t, dir, "add", "-f", "tracked.log")
	t.Setenv("GIT_DIR", ".git") // as in a hook
	if err := os.WriteFile(filepath.Join(top, ".git", "info", "exclude"), []byte("excluded\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	p := must(Open(dir))
	wantSelection(t, p, "a/kept.log dist/app.js gen/a.go module/b.log tracked.log wanted.log",
		"a/nested anchored cache/ dist/map excluded global module/own parent", "gen/.env")
	if files := must(p.Files()); !slices.Contains(files, "parent") || !slices.Contains(files, "gen/.env") {
		t.Errorf("a run on the host sees only %q", files)
	}

	t.Setenv("PATH", "")
	if _, err := p.BuildFiles(t.Context()); err == nil || !strings.Contains(err.Error(), "git is not on PATH") {
		t.Errorf("without git: %v", err)
	}
}

func TestBuildFilesWithNoRepository(t *testing.T) {
	top := folder(t, ".gitignore", "*\n", "in/f/func.yaml", minimal, "in/f/.gitignore", "\ufeff*.log\r\n", "in/f/a/.gitignore", "/b\n!kept.log\n",
		"in/f/x.log", "", "in/f/b", "", "in/f/a/b", "", "in/f/a/kept.log", "")
	p := must(Open(filepath.Join(top, "in", "f")))
	wantSelection(t, p, "a/kept.log b", "a/b x.log", "")
	runGit(t, top, "init", "-q") // It ignores the whole project, and so is not the project's.
	wantSelection(t, p, "a/kept.log b", "a/b x.log", "")
	p.Uploaded = true
	wantSelection(t, p, "a/b a/kept.log b x.log", "", "")
}

func TestBuildFilesLackCredentials(t *testing.T) {
	const key = "-----BEGIN EC PRIVATE KEY-----\n"
	dir := folder(t, "func.yaml", minimal, ".funcignore", "!.env.public\n",
		".env.local", "", ".env.public", "", "a/.netrc", "", ".aws/credentials", "", ".ssh/config", "", "id_rsa", key,
		"tls.pem", "-----BEGIN CERTIFICATE-----\r\n"+key, "ca.pem", "-----BEGIN CERTIFICATE-----\n", "cloud.json", `{"private_key": "`+key,
		"parse.go", key, "vendor/x/test.key", key, ".npmrc", "//r.test/:_authToken=abc\n", "a/.npmrc", "//r.test/:_authToken=${TOKEN}\n")
	wantSelection(t, must(Open(dir)), ".env.public a/.npmrc ca.pem parse.go vendor/x/test.key", "",
		".aws/credentials .env.local .npmrc .ssh/ a/.netrc cloud.json id_rsa tls.pem")
}

func TestVirtualEnvironmentsAreNoPartOfAProject(t *testing.T) {
	p := &Project{Dir: t.TempDir()}
	for _, name := range []string{"venv/pyvenv.cfg", "venv/bin/pip", "tools/env/conda-meta/history", "tools/a.py"} {
		name = filepath.Join(p.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	linkErr := os.Symlink(filepath.Join(p.Dir, "venv"), filepath.Join(p.Dir, ".venv"))
	files, filesErr := p.Files()
	selection, err := p.BuildFiles(t.Context())
	if err := errors.Join(linkErr, filesErr, err); err != nil {
		t.Fatal(err)
	}
	if want := []string{"tools/a.py"}; !slices.Equal(files, want) || !slices.Equal(selection.Files, want) {
		t.Errorf("got %v to run and %v to build", files, selection.Files)
	}
}
