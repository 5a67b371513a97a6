package selection

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, text string, names ...string) {
	t.Helper()
	for _, name := range names {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func expect(t *testing.T, args, since, want string) {
	t.Helper()
	paths, err := Paths(t.Context(), strings.Fields(args), since)
	got := filepath.ToSlash(strings.Join(paths, " "))
	if err != nil {
		got = "error: " + err.Error()
	}
	if got != want && (err == nil || !strings.HasPrefix(want, "error: ") || !strings.HasPrefix(got, want)) {
		t.Errorf("%s since %q gives %q, want %q", args, since, got, want)
	}
}

func TestPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "", "apps/a/Kptfile", "apps/a/sub/Kptfile", "apps/a/own/Kptfile", "apps/team/b/Kptfile", "apps/.git/c/Kptfile", "docs/x.yaml")
	write(t, "own/\n", "apps/a/.krmignore")
	if err := os.Symlink("a", "apps/link"); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"apps/...":              "apps/a apps/team/b",
		"...":                   "apps/a apps/team/b",
		"./apps/a/.../":         "apps/a",
		"apps/team/b apps/...":  "apps/team/b apps/a",
		"apps/link apps/a":      "apps/link",
		"apps/a/sub apps/a":     "apps/a",
		"apps/a/own apps/a":     "apps/a/own apps/a",
		"apps apps/a":           "apps apps/a",
		"absent docs/x.yaml no": "absent docs/x.yaml no",
		"docs/...":              "error: docs/... matches no package",
		"absent/...":            "error: absent: no such file",
	} {
		expect(t, args, "", want)
	}
}

func TestSince(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("no git")
	}
	t.Chdir(t.TempDir())
	git := func(args string) {
		t.Helper()
		args = "-C repo -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false " + args
		if out, err := exec.Command("git", strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, out)
		}
	}
	write(t, "one", "repo/a/Kptfile", "repo/a/moved.yaml", "repo/ab/Kptfile", "repo/é/Kptfile", "repo/team/c/Kptfile", "repo/team/d/Kptfile")
	git("init -q")
	git("add .")
	git("commit -qm one")
	write(t, "one", "repo/a/Kptfile") // saved, but the same
	expect(t, "repo/...", "HEAD", "")
	expect(t, "repo/a repo/absent", "HEAD", "repo/absent")
	expect(t, "repo/...", "nowhere", "error: --since nowhere: the repository has no such revision")

	git("mv a/moved.yaml team/c/moved.yaml")
	git("commit -qm two")
	expect(t, "repo/...", "HEAD~1", "repo/a repo/team/c")
	expect(t, "repo/team/c/moved.yaml", "HEAD~1", "repo/team/c/moved.yaml")
	write(t, "new", "repo/é/sub/untracked.yaml")
	expect(t, "repo/...", "HEAD", "repo/é")
	write(t, "new", "repo/team/fnpipe.lock")
	expect(t, "repo/team/d repo/ab", "HEAD", "repo/team/d")
}
