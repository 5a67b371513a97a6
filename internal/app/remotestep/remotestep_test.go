package remotestep

import (
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
)

func TestCheckOut(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	origin := t.TempDir()
	git := func(args ...string) string {
		output, err := exec.Command("git", append([]string{"-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).Output()
		if err != nil {
			t.Fatalf("git %q: %v", args, err)
		}
		return strings.TrimSpace(string(output))
	}
	commit := func(text string) string {
		buildtest.Write(t, origin, map[string]string{"file": text})
		git("add", ".")
		git("commit", "--message", text)
		return git("rev-parse", "HEAD")
	}
	git("init")
	first := commit("first")
	git("tag", "--annotate", "--message=v1", "v1")
	commit("second")
	git("branch", "a$(b)")
	commit("third")
	server := httptest.NewServer(&cgi.Handler{
		Path: filepath.Join(git("--exec-path"), "git-http-backend"), Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + origin},
	})
	defer server.Close()
	for revision, want := range map[string]string{"": "third", "a$(b)": "second", "v1": "first", first: "first", first[:8]: "first", "absent": ""} {
		var log buildtest.Log
		dir := filepath.Join(t.TempDir(), "copy")
		err := checkOut(t.Context(), funcyaml.Git{URL: server.URL + "/.git", Revision: revision}, dir, &log)
		if got, _ := os.ReadFile(filepath.Join(dir, "file")); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v:\n%s", revision, got, err, &log)
		}
	}
}

func TestLoginsTakeTheFirstFileThatFits(t *testing.T) {
	dir := t.TempDir()
	buildtest.Write(t, dir, map[string]string{
		"push": `{"auths": {"https://a.test": {"username": "host"}, "a.test/team": {"username": "team"}}}`,
		"pull": `{"auths": {"a.test/team/f": {"username": "late"}, "b.test": {"auth": "cHVsbDp4"}}}`,
	})
	files := logins{filepath.Join(dir, "absent"), filepath.Join(dir, "push"), filepath.Join(dir, "pull")}
	for repository, want := range map[string]string{"a.test/team/f": "team", "a.test/f": "host", "b.test/f": "pull", "c.test/f": ""} {
		target, _ := name.NewRepository(repository)
		found, err := files.Resolve(target)
		if err != nil {
			t.Fatal(err)
		}
		if login, _ := found.Authorization(); login.Username != want {
			t.Errorf("%s gave %q, want %q", repository, login.Username, want)
		}
	}
}
