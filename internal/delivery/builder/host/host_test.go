package host_test

import (
	"crypto/x509"
	"debug/elf"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

const handler = `package function

import "net/http"

func Handle(w http.ResponseWriter, _ *http.Request) { w.Write([]byte("one")) }
`

var goFiles = map[string]string{
	"func.yaml":       "specVersion: 0.36.0\nname: hello\nruntime: go\n",
	"go.mod":          "module function\n\ngo 1.21\n",
	"function.go":     handler,
	"assets/page.txt": "text",
	"assets/tool":     "#!/bin/sh\n",
}

// krmFiles compile quickly for another architecture, since they import nothing.
var krmFiles = map[string]string{
	"func.yaml": "specVersion: 0.36.0\nname: hello\nruntime: go\ninvoke: krm\n",
	"go.mod":    "module function\n\ngo 1.21\n",
	"main.go":   "package main\n\nfunc main() {}\n",
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRegistry(t *testing.T) (*imagetest.Registry, lifecycle.BuildOptions) {
	registry := imagetest.NewRegistry(false)
	t.Cleanup(registry.Close)
	return registry, lifecycle.BuildOptions{Registry: registry.Host + "/team", Access: &oci.Registry{Keychain: registry}}
}

func TestContract(t *testing.T) {
	_, options := newRegistry(t)
	buildtest.Run(t, buildtest.Subject{
		Options:   options,
		Files:     goFiles,
		Edit:      map[string]string{"function.go": strings.Replace(handler, "one", "two", 1)},
		Broken:    buildtest.File{Name: "broken.go", Text: "package function\n\nvar _ = nowhere\n"},
		Complaint: "undefined: nowhere",
		Check: func(t *testing.T, built *lifecycle.Built) {
			check(t, validate.Image(built.Images[0]))
			files := buildtest.Contents(t, built.Images[0])
			for name, mode := range map[string]int64{"/func/f": 0o755, "/func/assets/page.txt": 0o644, "/func/assets/tool": 0o755, "/tmp": 0o1777} {
				if files[name].Mode != mode {
					t.Errorf("%s has the mode %o, want %o", name, files[name].Mode, mode)
				}
			}
			certificates := files["/etc/ssl/certs/ca-certificates.crt"].Text
			if !x509.NewCertPool().AppendCertsFromPEM([]byte(certificates)) || strings.Count(certificates, "BEGIN") < 100 {
				t.Error("the image lacks the certificate authorities")
			}
		},
	})
}

// disguise gives a project the times, modes and owner of another user's checkout.
func disguise(t *testing.T, dir string) {
	check(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		check(t, err)
		info, err := entry.Info()
		check(t, err)
		if os.Geteuid() == 0 {
			check(t, os.Chown(name, 1234, 1234))
		}
		check(t, os.Chmod(name, info.Mode()&0o700))
		return os.Chtimes(name, time.Time{}, time.Unix(1e9, 0))
	}))
}

func TestReproducible(t *testing.T) {
	first := buildtest.Build(t, buildtest.Project(t, goFiles), lifecycle.BuildOptions{})
	other := buildtest.Project(t, goFiles)
	other.Deploy.Namespace = "deployed"
	check(t, other.Save())
	disguise(t, other.Dir)
	if second := buildtest.Build(t, other, lifecycle.BuildOptions{Image: "registry.test/other:v2"}); second.Digest != first.Digest {
		t.Errorf("%s became %s", first.Digest, second.Digest)
	}

	date := time.Unix(1700000000, 0)
	dated := buildtest.Build(t, other, lifecycle.BuildOptions{Created: date}).Images[0]
	config, err := dated.ConfigFile()
	check(t, err)
	if modified := buildtest.Contents(t, dated)["/func/f"].ModTime; !config.Created.Equal(date) || !modified.Equal(date) {
		t.Errorf("created %s and modified %s, want %s", config.Created, modified, date)
	}
}

func TestPlatforms(t *testing.T) {
	_, options := newRegistry(t)
	options.Push, options.Platforms = true, []v1.Platform{{OS: "linux", Architecture: "arm64"}, {OS: "linux", Architecture: "amd64"}}
	built := buildtest.Build(t, buildtest.Project(t, krmFiles), options)
	pushed, _, err := options.Access.Get(t.Context(), built.Pushed)
	check(t, err)
	index, err := pushed.ImageIndex()
	check(t, err)
	check(t, validate.Index(index))
	list, err := index.IndexManifest()
	check(t, err)
	for i, machine := range []elf.Machine{elf.EM_AARCH64, elf.EM_X86_64} {
		image, err := index.Image(list.Manifests[i].Digest)
		check(t, err)
		program, err := elf.NewFile(strings.NewReader(buildtest.Contents(t, image)["/func/f"].Text))
		check(t, err)
		if platform := list.Manifests[i].Platform; program.Machine != machine || !platform.Equals(options.Platforms[i]) {
			t.Errorf("the image for %s has a program for %s", platform, program.Machine)
		}
	}
}

func TestBase(t *testing.T) {
	registry, options := newRegistry(t)
	publish := func(release string) {
		layer, err := tarball.LayerFromOpener(imagetest.Layer(imagetest.File("release", release)).Uncompressed)
		check(t, err)
		base := imagetest.Image(v1.Config{User: "root", Env: []string{"PATH=/bin"}, Cmd: []string{"sh"}}, layer)
		registry.Push(imagetest.Index(mutate.MediaType(base, types.DockerManifestSchema2)), "base:stable")
	}
	publish("1")
	p := buildtest.Project(t, krmFiles)
	options.BaseImage = registry.Host + "/base:stable"
	image := buildtest.Build(t, p, options).Images[0]
	check(t, validate.Image(image))
	config, err := image.ConfigFile()
	check(t, err)
	if c := config.Config; c.User != "1000:1000" || c.Cmd != nil || !slices.Contains(c.Env, "PATH=/bin") {
		t.Errorf("the configuration is %+v", c)
	}
	manifest, err := image.Manifest()
	check(t, err)
	if kind := manifest.Layers[0].MediaType; kind != types.OCILayer {
		t.Errorf("the base's layer is of type %s", kind)
	}
	if !buildtest.Build(t, p, options).Skipped {
		t.Error("the same base was built on again")
	}

	publish("2")
	if got := buildtest.Contents(t, buildtest.Build(t, p, options).Images[0])["/release"].Text; got != "2" {
		t.Errorf("after the base moved, the image has release %q", got)
	}

	registry.Push(imagetest.ImageFor("s390x", v1.Config{}), "base:mainframe")
	wrong := options
	wrong.BaseImage = registry.Host + "/base:mainframe"
	if _, err := lifecycle.Build(t.Context(), p, wrong); err == nil || !strings.Contains(err.Error(), "it is for linux/s390x, not linux/"+runtime.GOARCH) {
		t.Errorf("a base of another architecture gave %v", err)
	}

	registry.Close()
	if !buildtest.Build(t, p, options).Skipped {
		t.Error("with no network, the build was not kept")
	}
}

func TestCrossplanePackage(t *testing.T) {
	const meta = "apiVersion: meta.pkg.crossplane.io/v1\nkind: Function\nmetadata:\n    name: own\n"
	p := buildtest.Project(t, krmFiles)
	p.Invoke = funcyaml.Composition
	buildtest.Write(t, p.Dir, map[string]string{"package/crossplane.yaml": meta})
	image := buildtest.Build(t, p, lifecycle.BuildOptions{}).Images[0]
	check(t, validate.Image(image))
	manifest, err := image.Manifest()
	check(t, err)
	marked := slices.DeleteFunc(manifest.Layers, func(l v1.Descriptor) bool { return l.Annotations["io.crossplane.xpkg"] != "base" })
	if len(marked) != 1 {
		t.Fatalf("%d layers are marked as the package", len(marked))
	}
	layer, err := image.LayerByDigest(marked[0].Digest)
	check(t, err)
	if files := buildtest.Contents(t, imagetest.Image(v1.Config{}, layer)); len(files) != 1 || files["/package.yaml"].Text != meta {
		t.Errorf("the package's layer has %+v", files)
	}
}

// TestDependenciesHaveTheirOwnLayer needs no package registry, since the dependency is in the project.
func TestDependenciesHaveTheirOwnLayer(t *testing.T) {
	if found, err := needs("needs:npm"); err != nil {
		t.Fatal(err)
	} else if !found {
		t.Skip("there is no npm")
	}
	t.Setenv("npm_config_offline", "true")
	files := map[string]string{
		"func.yaml":            "specVersion: 0.36.0\nname: hello\nruntime: node\nbuild: {baseImage: scratch}\n",
		"package.json":         `{"name": "hello", "dependencies": {"faas-js-runtime": "file:runtime"}}`,
		"index.js":             "exports.handle = () => 1;\n",
		"runtime/package.json": `{"name": "faas-js-runtime", "version": "1.0.0"}`,
		"runtime/index.js":     "module.exports = 'hello';\n",
	}
	layers := func(p *project.Project) []v1.Hash {
		image := buildtest.Build(t, p, lifecycle.BuildOptions{}).Images[0]
		if _, ok := buildtest.Contents(t, image)["/func/node_modules/faas-js-runtime"]; !ok {
			t.Error("the image lacks the dependency")
		}
		config, err := image.ConfigFile()
		check(t, err)
		return config.RootFS.DiffIDs
	}
	first := layers(buildtest.Project(t, files))
	files["index.js"] += "// edited\n"
	other := buildtest.Project(t, files)
	disguise(t, other.Dir)
	if second := layers(other); len(first) != 3 || len(second) != 3 || first[1] != second[1] || first[2] == second[2] {
		t.Errorf("want only the last of three layers to change, got\n%s\n%s", first, second)
	}
}
