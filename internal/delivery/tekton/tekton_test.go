package tekton

import (
	"bytes"
	"compress/gzip"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
	"github.com/fnpipe/fnpipe/project"
)

func TestArgumentsArriveAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"$(params.x)", "$$", "$", "(", "{{ revision }}", "{", "%", "%24", "+", " ", "-", "=", "\n", "é", "a"}
	for range 500 {
		var value string
		for range 1 + random.IntN(6) {
			value += pieces[random.IntN(len(pieces))]
		}
		args := new(Step).pass(Arguments{ArgDir: {value}}).Args
		if strings.ContainsAny(args[0], "${") {
			t.Fatalf("%q could be expanded", args)
		}
		if got, err := ParseArguments(args); err != nil || got.Get(ArgDir) != value {
			t.Fatalf("%q arrived as %q, %v", value, got, err)
		}
	}
}

func TestCheckGit(t *testing.T) {
	const url = "https://git.test/a/b"
	for git, valid := range map[funcyaml.Git]bool{
		{URL: url, Revision: "release/1.0", ContextDir: "./a b/"}: true,
		{URL: "git@git.test:a/b.git", Revision: "a$(b)"}:          true,
		{URL: "ssh://git@git.test:2222/a/b"}:                      true,
		{URL: "--upload-pack=x"}:                                  false,
		{URL: "ssh://-o/a"}:                                       false,
		{URL: "/a/b"}:                                             false,
		{URL: "file:///a/b"}:                                      false,
		{URL: "https://me:secret@git.test/a/b"}:                   false,
		{URL: url, Revision: "--all"}:                             false,
		{URL: url, Revision: "+main"}:                             false,
		{URL: url, Revision: "a:b"}:                               false,
		{URL: url, ContextDir: "a/../.."}:                         false,
		{URL: url, ContextDir: "/a"}:                              false,
	} {
		if err := CheckGit(git); (err == nil) != valid || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v gave %v", git, err)
		}
	}
}

func TestOnlyStepsThatReachARegistryHaveItsSecrets(t *testing.T) {
	for builder, want := range map[string][]string{"host": {StepBuild}, "pack": {StepPrepare, StepPush}, "s2i": {StepPrepare, StepPush}} {
		var got []string
		for _, step := range (Job{Runtime: "go", Arguments: Arguments{ArgBuilder: {builder}}, LoginsSecret: "push"}).Task().Steps {
			if slices.ContainsFunc(step.VolumeMounts, func(m Object) bool { return m["mountPath"] == LoginsDir }) {
				got = append(got, step.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %s, %q have the Secret", builder, got)
		}
	}
}

func TestWriteSource(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, copied := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		"func.yaml": "specVersion: 0.36.0\nname: a\nruntime: go\n", ".funcignore": "func.yaml\n*.key\n", "a/b.go": "", "a/c.key": "", ".git/config": "",
	} {
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	p, err := project.Open(dir)
	must(err)
	var archive bytes.Buffer
	selection, err := p.BuildFiles(t.Context())
	must(err)
	must(WriteSource(&archive, p, selection.Files))
	plain, err := gzip.NewReader(&archive)
	must(err)
	must(tartree.Extract(plain, copied))
	var got []string
	must(fs.WalkDir(os.DirFS(copied), ".", func(name string, _ fs.DirEntry, err error) error {
		got = append(got, name)
		return err
	}))
	if want := []string{".", ".funcignore", "a", "a/b.go", "func.yaml"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
