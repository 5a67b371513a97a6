package builderimage_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/lifecycle"
)

func TestContract(t *testing.T) {
	eachBuilder(t, func(t *testing.T, options lifecycle.BuildOptions) {
		buildtest.Run(t, buildtest.Subject{
			Options:   options,
			Files:     files("", nil),
			Edit:      map[string]string{"index.html": "two"},
			Broken:    buildtest.File{Name: "broken.sh", Text: "if ("},
			Complaint: "syntax error",
			Check: func(t *testing.T, built *lifecycle.Built) {
				if got := reply(t, built.Pushed); got != "one" {
					t.Errorf("the function answered %q", got)
				}
			},
		})
	})
}

// textOf returns the text of the image's file that has this last name.
func textOf(t *testing.T, built *lifecycle.Built, name string) string {
	for file, entry := range buildtest.Contents(t, built.Images[0]) {
		if path.Base(file) == name {
			return entry.Text
		}
	}
	return ""
}

func TestVariablesAndVolumes(t *testing.T) {
	const value = `-a "b" $HOME $(id) \ 'c',d=e`
	t.Setenv("OUTSIDE", value)
	eachBuilder(t, func(t *testing.T, options lifecycle.BuildOptions) {
		outside := t.TempDir()
		buildtest.Write(t, outside, map[string]string{"a, folder/token": "from a folder\n", "file": "from a file\n"})
		check(t, os.Chmod(filepath.Join(outside, "a, folder"), 0o777))
		p := buildtest.Project(t, files(`
  buildEnvs: [{name: WORDS, value: "{{ env:OUTSIDE }}"}]
  volumes:
  - {hostPath: "`+outside+`/a, folder", path: /platform/bindings/folder}
  - {hostPath: `+outside+`/file, path: /platform/bindings/file}
`, map[string]string{"hook.sh": `{ printf '%s\n' "$WORDS"; cat /platform/bindings/folder/token /platform/bindings/file; [ "$(id -u)" != 0 ] || echo as root; } >seen.txt; touch /platform/bindings/folder/written || true`}))
		built := buildtest.Build(t, p, options)
		if got, want := textOf(t, built, "seen.txt"), value+"\nfrom a folder\nfrom a file\n"; got != want {
			t.Errorf("the build saw %q, want %q", got, want)
		}
		if textOf(t, built, "token") != "" {
			t.Error("the volume is in the image")
		}
		if _, err := os.Stat(filepath.Join(outside, "a, folder", "written")); err == nil {
			t.Error("the build wrote to the volume")
		}
	})
}

// Go's and Python's scaffolding depend on this.
func TestS2ITakesTheProjectsOwnScript(t *testing.T) {
	options := options(t, "s2i")
	p := buildtest.Project(t, files("", map[string]string{".s2i/bin/assemble": "#!/bin/sh\necho own >assembled.txt\n"}))
	if got := textOf(t, buildtest.Build(t, p, options), "assembled.txt"); got != "own\n" {
		t.Errorf("got %q", got)
	}
}

func TestBuildpacks(t *testing.T) {
	options := options(t, "pack")
	labels := map[string]string{"io.buildpacks.buildpackage.metadata": `{"id": "test/packaged", "version": "2.0.0"}`}
	packaged := imagetest.Files("/cnb/buildpacks/test_packaged/2.0.0", imagetest.Buildpack("test/packaged", "2.0.0", "echo packaged >>order.txt"))
	registry.Push(imagetest.Image(v1.Config{Labels: labels}, imagetest.Layer(packaged...)), "packaged:2")
	p := buildtest.Project(t, files("  buildpacks: [./own, test/shell, "+registry.Host+"/packaged:2]\n", map[string]string{"hook.sh": "echo builder >>order.txt"}))
	own := func(script string) {
		script += `; busybox mkdir -p "$CNB_LAYERS_DIR/kept"; touch "$CNB_LAYERS_DIR/kept/mark"; printf '[types]\ncache = true\n' >"$CNB_LAYERS_DIR/kept.toml"`
		buildtest.Write(t, filepath.Join(p.Dir, "own"), imagetest.Buildpack("test/own", "0.1.0", script))
	}
	own("echo own >order.txt")
	if got := textOf(t, buildtest.Build(t, p, options), "order.txt"); got != "own\nbuilder\npackaged\n" {
		t.Errorf("the buildpacks ran as %q", got)
	}
	own(`cat "$CNB_LAYERS_DIR/kept/mark"`) // which fails unless the cache was kept
	buildtest.Build(t, p, options)
	own(`[ ! -e "$CNB_LAYERS_DIR/kept/mark" ] || exit 1`)
	options.Force = true
	buildtest.Build(t, p, options)
}

type onLine struct {
	text string
	do   func()
}

func (w onLine) Write(p []byte) (int, error) {
	if strings.Contains(string(p), w.text) {
		w.do()
	}
	return len(p), nil
}

func TestCancellingLeavesNothing(t *testing.T) {
	eachBuilder(t, func(t *testing.T, options lifecycle.BuildOptions) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		options.Log = onLine{"asleep", cancel}
		seconds := fmt.Sprint("60.", os.Getpid())
		p := buildtest.Project(t, files("", map[string]string{"hook.sh": "sleep " + seconds + " & echo asleep; wait"}))
		if _, err := lifecycle.Build(ctx, p, options); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		if left, err := podman.Ask(t.Context(), "ps", "--all", "--external", "--quiet"); err != nil || len(left) > 0 {
			t.Errorf("containers are left: %s %v", left, err)
		}
		commands, _ := filepath.Glob("/proc/*/cmdline")
		for _, file := range commands {
			if text, _ := os.ReadFile(file); string(text) == "sleep\x00"+seconds+"\x00" {
				t.Error("the build is still running")
			}
		}
	})
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ builder, image, settings, want string }{
		{"pack", "s2i:1", "", "is not a buildpacks builder"},
		{"pack", "absent:1", "", "cannot pull the builder image"},
		{"pack", "pack:1", "  buildpacks: [test/cobol]", "none of the builder's: test/shell"},
		{"pack", "pack:1", "  buildpacks: [test/shell@9]", "the builder's versions: 1.0.0"},
		{"pack", "pack:1", "  buildpacks: [docker://" + registry.Host + "/run:1]", "not a packaged buildpack"},
		{"pack", "pack:1", "  baseImage: " + registry.Host + "/absent:1", "cannot get the run image"},
		{"pack", "pack:1", "  volumes: [{hostPath: absent, path: /a}]", "cannot use the build volume for /a"},
		{"s2i", "s2i:1", `  volumes: [{hostPath: ., path: "/a b"}]`, "cannot mount the build volume"},
		{"s2i", "s2i:1", `  buildEnvs: [{name: A, value: "a\nb"}]`, "has a line break"},
	} {
		options := options(t, test.builder)
		options.BuilderImage = registry.Host + "/" + test.image
		if _, err := lifecycle.Build(t.Context(), buildtest.Project(t, files(test.settings, nil)), options); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v gave %v", test, err)
		}
	}
}

func TestMissingPrograms(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("KRM_FN_RUNTIME", "")
	for builder, want := range map[string]string{"pack": "Install podman", "s2i": "source-to-image/releases"} {
		options := lifecycle.BuildOptions{Builder: builder, BuilderImage: registry.Host + "/unused"}
		if _, err := lifecycle.Build(t.Context(), buildtest.Project(t, files("", nil)), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", builder, err)
		}
	}
}

func TestName(t *testing.T) {
	for _, test := range []struct{ builder, runtime, own, want string }{
		{"pack", "go", "", "ghcr.io/knative/builder-jammy-tiny:v2"},
		{"pack", "rust", "", "ghcr.io/knative/builder-jammy-base:v2"},
		{"s2i", "typescript", "", "registry.access.redhat.com/ubi8/nodejs-20-minimal"},
		{"s2i", "rust", "registry.test/rust", "registry.test/rust"},
		{"s2i", "rust", "", "name one in func.yaml's build.builderImages.s2i"},
		{"pack", "go", "--privileged", "not an image's name"},
	} {
		got, err := builderimage.Name(test.builder, &funcyaml.File{Runtime: test.runtime, Build: funcyaml.Build{BuilderImages: map[string]string{test.builder: test.own}}})
		if got != test.want && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%+v gave %q, %v", test, got, err)
		}
	}
}
