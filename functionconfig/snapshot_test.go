package functionconfig_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
)

func binary(name string, prefixes []string, tags ...string) functionconfig.Object {
	return functionconfig.Object{Name: name, Spec: v1alpha1.FunctionConfigSpec{
		Image: "fn", Prefixes: prefixes, BinaryExecutor: &v1alpha1.BinaryExecutor{Path: "/fn", Tags: tags},
	}}
}

func TestPrefixesMatchWholeRepositories(t *testing.T) {
	snapshot, _ := functionconfig.New("", binary("a", []string{"", "example.com/team/"}, "*"))
	for image, want := range map[string]int{
		"fn":                              1,
		"example.com/team/fn":             1,
		"example.com/team-other/fn":       0,
		"example.com/team/deeper/fn":      0,
		"example.com/fn":                  0,
		"example.com/team/fn2":            0,
		function.KRMCatalog + "-other/fn": 0,
	} {
		ref, err := function.ByImage(image, "", function.KRMCatalog)
		if got := len(snapshot.Match(ref)); err != nil || got != want {
			t.Errorf("%s matches %d objects (%v), want %d", image, got, err, want)
		}
	}
	if got, want := snapshot.Repositories("fn"), []string{function.KRMCatalog + "/fn", "example.com/team/fn"}; !slices.Equal(got, want) {
		t.Errorf("the ID stands for %v, want %v", got, want)
	}
}

func TestTags(t *testing.T) {
	for _, c := range []struct {
		tags, release string
		want          bool
	}{
		{"v0.4", "v0.4.1", true},
		{"v0.4", "v0.40.1", false},
		{"v0.4;v0.4.5", "v0.4.1", false},
		{"v0.4;v0.4.5", "v0.4", true},
		{"~0.4;v0.4.5", "v0.4.1", true},
		{">=1.2 <2", "v2.0.0", false},
		{"0.4.5", "v0.4.5", true},
		{"*", "unstable", true},
		{"latest", "v1.0.0", false},
		{"", "v1.0.0", false},
	} {
		if got := functionconfig.Tags(strings.Split(c.tags, ";")).Admits(c.release); got != c.want {
			t.Errorf("[%s] admits %s: %t, want %t", c.tags, c.release, got, c.want)
		}
	}
}

func TestConflicts(t *testing.T) {
	for _, c := range []struct {
		first, second string
		conflict      bool
	}{
		{"v1.0.0", "1.0.0", true},
		{"v1.0.0", "v1.0.1", false},
		{"v1", "v1.2.3", true},
		{">1.2.0 <1.5.0", ">1.4.0", true},
		{"<1.0.0", ">=1.0.0", false},
		{"<1.0.0", "<2", true},
		{"1.x", "^1.7", true},
		{"*", "latest", true},
	} {
		snapshot, rejected := functionconfig.New("", binary("a", nil, c.first), binary("b", []string{"x.io", ""}, c.second), binary("c", []string{"y.io"}, "*"))
		if got := len(rejected) == 1; got != c.conflict || len(snapshot.Objects())+len(rejected) != 3 {
			t.Errorf("%s and %s: rejected %v", c.first, c.second, rejected)
		} else if got {
			if conflict, ok := errors.AsType[*functionconfig.ConflictError](rejected[0].Err); !ok || conflict.Winner.Name != "a" || rejected[0].Index != 1 {
				t.Errorf("%s and %s: rejected %v, want b to lose to a", c.first, c.second, rejected)
			}
		}
	}
}

const porch = `apiVersion: v1
kind: Namespace
metadata: {name: porch-fn-system}
---
apiVersion: config.porch.kpt.dev/v1alpha1
kind: FunctionConfig
metadata: {name: fn, namespace: porch-fn-system, finalizers: [a]}
spec:
  image: fn
  prefixes: ["", example.com]
  podExecutor:
    tags: [v0.4.1]
    timeToLive: 30m
    templateOverrides:
      serviceAccountName: robot
      container: {resources: {limits: {memory: 1Gi}}}
  binaryExecutor: {tags: [v0.4.2], path: bin/fn}
status: {apiServerObservedGeneration: 1}
`

func load(t *testing.T, text string) (string, []functionconfig.Object, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	objects, err := functionconfig.Load(dir)
	return dir, objects, err
}

func TestPorchObjectsLoad(t *testing.T) {
	dir, objects, err := load(t, porch)
	if err != nil || len(objects) != 1 {
		t.Fatalf("loaded %v, %v", objects, err)
	}
	if got, want := objects[0].Spec.BinaryExecutor.Path, filepath.Join(dir, "bin", "fn"); got != want {
		t.Errorf("path is %s, want %s", got, want)
	}
	snapshot, _ := functionconfig.New("", objects...)
	for image, want := range map[string]bool{"example.com/fn:v0.4.1": true, "example.com/fn:v0.4.2": false, "other.example/fn:v0.4.1": false} {
		ref, _ := function.ByImage(image, "", "")
		o, ok := snapshot.Pod(ref)
		if ok != want || ok && string(o.Spec.PodExecutor.TemplateOverrides.Container) != `{"resources":{"limits":{"memory":"1Gi"}}}` {
			t.Errorf("pod settings for %s: %+v, %t", image, o.Spec.PodExecutor, ok)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"image: fn", "image: fn:v1", "without a tag"},
		{"image: fn", "imag: fn", `a.yaml:9: spec: unknown field "imag"`},
		{"30m", "soon", "timeToLive"},
		{"timeToLive: 30m", "digest: sha256:abc", "64 hexadecimal digits"},
		{"timeToLive: 30m", "digest: sha256:" + strings.Repeat("a", 64), "leave out spec.podExecutor.tags"},
		{"tags: [v0.4.2]", "tags: []", "binaryExecutor.tags: give at least one"},
		{"tags: [v0.4.2]", "tags: ['>>1']", `tag ">>1"`},
		{", path: bin/fn", "", "path is missing"},
		{"config.porch.kpt.dev/v1alpha1", "fnpipe.dev/v9", "apiVersion must be"},
		{"{resources: {limits: {memory: 1Gi}}}", "3", "must be mappings"},
	} {
		if _, _, err := load(t, strings.Replace(porch, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q: got %v, want an error with %q", c[1], err, c[2])
		}
	}
}
