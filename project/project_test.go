package project

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/resource"
)

const minimal = "specVersion: 0.36.0\nname: orders\nruntime: node\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

// folder writes pairs of a name and a text.
func folder(t testing.TB, pairs ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		name := filepath.Join(dir, pairs[i])
		check(t, os.MkdirAll(filepath.Dir(name), 0o777))
		check(t, os.WriteFile(name, []byte(pairs[i+1]), 0o666))
	}
	return dir
}

func textOf(p *Project) string { return string(must(os.ReadFile(filepath.Join(p.Dir, "func.yaml")))) }

func TestEverySpecVersion(t *testing.T) {
	for version, rest := range map[string]func(*funcyaml.File){
		"0.0.0": func(f *funcyaml.File) {
			f.Created, f.Build.BuilderImages = "1970-01-01T00:00:00Z", map[string]string{"pack": "example.com/builders/node:1"}
		},
		"0.19.0": func(f *funcyaml.File) { f.Created = "2021-11-16T10:00:00.5+01:00" },
		"0.23.0": func(f *funcyaml.File) {
			f.Invoke, f.Created = funcyaml.CloudEvent, "2022-05-01T00:00:00Z"
			f.Build.Git = funcyaml.Git{URL: "https://example.com/shop.git", ContextDir: "orders"}
			f.Build.BuilderImages = map[string]string{"s2i": "example.com/builders/s2i:1"}
		},
		"0.25.0": func(f *funcyaml.File) {
			f.Build = funcyaml.Build{Builder: "s2i", Buildpacks: []string{"example.com/packs/node"}, BuildEnvs: []funcyaml.Env{{Name: "MODE", Value: "release"}}}
			f.Run.Volumes = []funcyaml.Volume{{Secret: "keys", Path: "/etc/keys"}}
			f.Deploy.Annotations = map[string]string{"division": "retail"}
			f.Deploy.Options.Scale.Min = new(int64(1))
			f.Deploy.Labels = []funcyaml.Label{{Key: "team", Value: "payments"}}
			f.Deploy.HealthEndpoints.Readiness = "/ready"
		},
		"0.34.0": func(f *funcyaml.File) { f.Invoke, f.Build.Builder = funcyaml.CloudEvent, "pack" },
		"0.35.0": func(f *funcyaml.File) {
			f.Run.Volumes = []funcyaml.Volume{{PersistentVolumeClaim: &funcyaml.Claim{ClaimName: "data"}, Path: "/data"}}
		},
		"0.36.0": func(f *funcyaml.File) {
			f.Registry, f.Created, f.Invoke, f.Build.Builder = "example.com/shop", "2026-01-02T03:04:05.678+01:00", funcyaml.CloudEvent, "host"
			f.Run.StartTimeout, f.Run.Volumes = "1m30s", []funcyaml.Volume{{EmptyDir: &funcyaml.EmptyDir{}, Path: "/cache"}}
			f.Deploy.Options.Resources.Limits.CPU = "1"
			f.Deploy.Subscriptions = []funcyaml.Subscription{{Source: "default", Filters: map[string]string{"type": "order.paid"}}}
		},
	} {
		t.Run(version, func(t *testing.T) {
			want := funcyaml.File{SpecVersion: funcyaml.SpecVersion, Name: "orders", Runtime: "node"}
			want.Run.Envs, want.Deploy.Namespace = []funcyaml.Env{{Name: "LEVEL", Value: "debug"}}, "shop"
			rest(&want)
			sample := string(must(os.ReadFile("testdata/versions/" + version + ".yaml")))
			p := must(Open(folder(t, "func.yaml", sample)))
			if diff := differences(want, p.File); diff != "" {
				t.Error(diff)
			}
			if check(t, p.Save()); textOf(p) != sample {
				t.Errorf("saving no change wrote:\n%s", textOf(p))
			}

			p.Image, want.Image = "example.com/orders", "example.com/orders"
			check(t, p.Save())
			if diff := differences(want, must(Open(p.Dir)).File); diff != "" {
				t.Errorf("after saving: %s\n%s", diff, textOf(p))
			}
			for _, kept := range []string{"specVersion: 0.36.0\n", "# Read by the handler.\n  envs:\n", "LEVEL # how much it logs\n", "\nowner: payments\n", "#"} {
				if strings.Count(textOf(p), kept) < max(1, strings.Count(sample, kept)) {
					t.Errorf("it lacks %q:\n%s", kept, textOf(p))
				}
			}
		})
	}
}

func differences(want, got funcyaml.File) string {
	return cmp.Diff(want, got, cmpopts.EquateEmpty())
}

func TestSaveSplices(t *testing.T) {
	const before = `---
# Ours.
specVersion: 0.36.0
name:   'orders'  # short
runtime: node

run:
    future: {a: 1}
    envs:
        # first
        - name: A
          value: "1"
        - name: B   # second
          value: 'two'
          note: unknown
        # third
        - name: C
          value: 3
deploy:
    image: old
    mine: true
`
	after := strings.NewReplacer("        # first\n        - name: A\n          value: \"1\"\n", "", "'two'", "'no'", "value: 3\n", "value: 3\n        - name: D\n          value: \"true\"\n",
		"runtime: node\n", "runtime: node\nregistry: r\n", "    image: old\n", "").Replace(before)
	for name, encode := range map[string]func(string) string{
		"plain":  func(s string) string { return s },
		"BOM":    func(s string) string { return "\ufeff" + s },
		"CRLF":   func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string { return string(resource.EncodeText(s, []byte{0xff, 0xfe})) },
	} {
		t.Run(name, func(t *testing.T) {
			p := must(Open(folder(t, "func.yaml", encode(before))))
			p.RemoveEnv(funcyaml.Env{Name: "A"})
			p.SetEnv(funcyaml.Env{Name: "B", Value: "no"})
			p.SetEnv(funcyaml.Env{Name: "D", Value: "true"})
			p.Registry, p.Deploy.Image = "r", ""
			check(t, p.Save())
			if diff := cmp.Diff(encode(after), textOf(p)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSaveKeepsAnEditMadeSinceOpen(t *testing.T) {
	slow := must(Open(folder(t, "func.yaml", minimal)))
	quick := must(Open(slow.Dir))
	quick.SetLabel(funcyaml.Label{Key: "team"})
	slow.Deploy.Namespace = "shop"
	check(t, quick.Save())
	check(t, slow.Save())
	if got := must(Open(slow.Dir)).Deploy; got.Namespace != "shop" || len(got.Labels) != 1 {
		t.Errorf("one edit was lost:\n%s", textOf(slow))
	}
}

func TestAnyEditsAreReadBack(t *testing.T) {
	samples, dir := must(filepath.Glob("testdata/versions/*")), t.TempDir()
	for seed := range 100 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		check(t, os.WriteFile(filepath.Join(dir, "func.yaml"), must(os.ReadFile(samples[seed%len(samples)])), 0o666))
		p := must(Open(dir))
		for step := range 4 {
			name := []string{"LEVEL", "team", "y", "cache"}[random.IntN(4)]
			text := "v" + rapid.String().Example(4*seed+step)
			edits := []func(){
				func() { p.SetEnv(funcyaml.Env{Name: name, Value: text}) },
				func() { p.RemoveEnv(funcyaml.Env{Name: name}) },
				func() { p.SetLabel(funcyaml.Label{Key: name, Value: "010"}) },
				func() { p.RemoveLabel(name) },
				func() { p.SetVolume(funcyaml.Volume{Path: "/" + name, EmptyDir: &funcyaml.EmptyDir{}}) },
				func() { p.SetVolume(funcyaml.Volume{Path: "/" + name, Secret: text}) },
				func() { p.Build.Buildpacks = append([]string{text}, p.Build.Buildpacks...) },
				func() { p.Deploy.Annotations = map[string]string{text: ""} },
				func() { p.Deploy.Options.Scale.Min = new(int64(0)) },
				func() { p.Build, p.Deploy = funcyaml.Build{}, funcyaml.Deploy{} },
			}
			edits[random.IntN(len(edits))]()
			check(t, p.Save())
			if diff := differences(p.File, must(Open(dir)).File); diff != "" {
				t.Fatalf("seed %d: %s\n%s", seed, diff, textOf(p))
			}
		}
	}
}

func TestOpenNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "func.yaml: want a mapping",
		"specVersion: 0.37.0":  "func.yaml:1: specVersion: 0.37.0 is newer than 0.36.0",
		"specVersion: soon":    `func.yaml:1: specVersion: "soon" is no version`,
		"runtime: go\nname: A": `func.yaml:2: name: "A" is not`,
		"name: a":              "func.yaml:1: runtime: ",
		"name: a\nruntime: go\nenvs:\n- name: 1x\n":                                  `func.yaml:4: run.envs[0].name: "1x"`,
		minimal + "---\na: b":                                                        "func.yaml:5: a second document",
		minimal + "name: other":                                                      `func.yaml:4: name is given twice`,
		minimal + "invoke: grpc":                                                     `func.yaml:4: invoke: "grpc" is none of`,
		minimal + "run:\n  envs: 3":                                                  "func.yaml:5: run.envs: want a list",
		minimal + "run:\n  envs:\n  - name: A\n  - name: A":                          "func.yaml:7: run.envs[1].name: A is given twice",
		minimal + "run:\n  envs:\n  - value: x":                                      "func.yaml:6: run.envs[0]: a variable needs a name",
		minimal + "run:\n  envs:\n  - name: A\n    value: '{{ secret:s }}'":          "func.yaml:7: run.envs[0].value: a variable with a name takes one key",
		minimal + "run:\n  startTimeout: soon":                                       "func.yaml:5: run.startTimeout",
		minimal + "run:\n  volumes:\n  - path: /a":                                   "func.yaml:6: run.volumes[0]: give exactly one",
		minimal + "build:\n  buildEnvs:\n  - name: A\n    value: '{{ secret:s:k }}'": "func.yaml:7: build.buildEnvs[0].value: only text or",
		minimal + "deploy:\n  labels:\n  - key: a\n    value: b c":                   `func.yaml:7: deploy.labels[0].value: "b c"`,
		minimal + "deploy:\n  options:\n    scale:\n      min: 2\n      max: 1":      "func.yaml:8: deploy.options.scale.max: it is less than min",
	} {
		_, err := Open(folder(t, "func.yaml", text))
		wantError(t, err, want)
	}
}

func TestFiles(t *testing.T) {
	dir := folder(t, "func.yaml", minimal, ".funcignore", "\ufeff*.tmp\r\n/docs\r\n!keep.tmp\r\n!.func\r\n",
		"a/b", "", "a.b", "", "a/docs/c", "", "docs/c", "", "x.tmp", "", "keep.tmp", "", ".git/HEAD", "", ".func/f", "", "a/.git", "")
	want := []string{".funcignore", "a.b", "a/b", "a/docs/c", "func.yaml", "keep.tmp"}
	if diff := cmp.Diff(want, must(must(Open(dir)).Files())); diff != "" {
		t.Error(diff)
	}
}

func TestLocalVariables(t *testing.T) {
	p := must(Open(folder(t, "func.yaml", minimal+`
build: {buildEnvs: [{name: B, value: '{{ env:FNPIPE_TEST_VALUE }}'}]}
run: {envs: [{name: R, value: '{{env:FNPIPE_TEST_VALUE}}'}, {value: '{{ secret:s }}'}]}
deploy: {labels: [{key: l, value: '{{ env:FNPIPE_TEST_VALUE }}'}]}`)))
	_, err := p.Variables()
	wantError(t, err, "run.envs[0]: it takes the variable FNPIPE_TEST_VALUE, which is not set")

	t.Setenv("FNPIPE_TEST_VALUE", "{{ secret:a:b }}")
	want := []Variable{{"R", funcyaml.Value{Text: "{{ secret:a:b }}"}}, {"", funcyaml.Value{Source: funcyaml.FromSecret, Text: "s"}}}
	if diff := cmp.Diff(want, must(p.Variables())) + cmp.Diff([]string{"B={{ secret:a:b }}"}, must(p.BuildEnv())); diff != "" {
		t.Error(diff)
	}
	_, err = p.Labels()
	wantError(t, err, "deploy.labels[0]: the value of {{ env:FNPIPE_TEST_VALUE }} is not")
}
