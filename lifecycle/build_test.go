package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/image/layer"
	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// copier is a builder whose image is the project's files.
type copier struct {
	version string
	during  func()
	builds  atomic.Int32
}

func (*copier) Name() string { return "copier" }

func (c *copier) Version(context.Context, build.Request) (string, error) { return c.version, nil }

func (c *copier) Build(ctx context.Context, req build.Request) (images []v1.Image, err error) {
	if c.builds.Add(1); c.during != nil {
		c.during()
	}
	content := layer.Content{}
	for _, name := range req.Files {
		err = errors.Join(err, content.AddTree(filepath.Join(req.Project.Dir, name), "/src/"+name))
	}
	files, writeErr := content.Write(ctx, req.WorkDir, req.Created)
	if err := errors.Join(err, writeErr); err != nil {
		return nil, err
	}
	for _, platform := range req.Platforms {
		images = append(images, imagetest.ImageFor(platform.Architecture, v1.Config{}, files))
	}
	return images, nil
}

// site is a project to build with a copier.
type site struct {
	*project.Project
	t       *testing.T
	builder *copier
	options lifecycle.BuildOptions
}

func newSite(t *testing.T) *site {
	builder := &copier{version: "1"}
	return &site{t: t, builder: builder, options: lifecycle.BuildOptions{CustomBuilder: builder}, Project: buildtest.Project(t, map[string]string{
		"func.yaml":   "specVersion: 0.36.0\nname: hello # a comment\nruntime: go\n",
		".funcignore": "*.log\n",
		"a.txt":       "one",
	})}
}

func (s *site) build() *lifecycle.Built { return buildtest.Build(s.t, s.Project, s.options) }
func (s *site) path(name string) string { return filepath.Join(s.Dir, name) }
func (s *site) write(name, text string) { buildtest.Write(s.t, s.Dir, map[string]string{name: text}) }

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) refused(want string) {
	s.t.Helper()
	if _, err := lifecycle.Build(s.t.Context(), s.Project, s.options); err == nil || !strings.Contains(err.Error(), want) {
		s.t.Errorf("got %v, want an error with %q", err, want)
	}
}

func (s *site) blobs() []string {
	blobs, err := filepath.Glob(s.path(".func/image/blobs/*/*"))
	s.check(err)
	return blobs
}

func TestBuildIsSkippedByContent(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*site)
		skipped bool
	}{
		"time":         {func(s *site) { s.check(os.Chtimes(s.path("a.txt"), time.Time{}, time.Unix(1, 0))) }, true},
		"read bits":    {func(s *site) { s.check(os.Chmod(s.path("a.txt"), 0o600)) }, true},
		"ignored file": {func(s *site) { s.write("run.log", "x") }, true},
		"image's name": {func(s *site) { s.options.Image = "registry.test/other" }, true},
		"how it runs": {func(s *site) {
			s.Run.Envs, s.Deploy.Namespace = []funcyaml.Env{{Name: "A", Value: "b"}}, "there"
			s.check(s.Save())
		}, true},
		"text of the same size and time": {func(s *site) {
			info, err := os.Stat(s.path("a.txt"))
			s.write("a.txt", "two")
			s.check(errors.Join(err, os.Chtimes(s.path("a.txt"), time.Time{}, info.ModTime())))
		}, false},
		"execute bit":   {func(s *site) { s.check(os.Chmod(s.path("a.txt"), 0o755)) }, false},
		"file's name":   {func(s *site) { s.check(os.Rename(s.path("a.txt"), s.path("b.txt"))) }, false},
		"dangling link": {func(s *site) { s.check(os.Symlink("absent", s.path("link"))) }, false},
		"variable":      {func(s *site) { s.Build.BuildEnvs = []funcyaml.Env{{Name: "A", Value: "b"}} }, false},
		"kind":          {func(s *site) { s.Invoke = funcyaml.CloudEvent }, false},
		"base":          {func(s *site) { s.options.BaseImage = "registry.test/base" }, false},
		"builder image": {func(s *site) { s.options.BuilderImage = "registry.test/builder" }, false},
		"platform":      {func(s *site) { s.options.Platforms = []v1.Platform{{OS: "linux", Architecture: "s390x"}} }, false},
		"date":          {func(s *site) { s.options.Created = time.Unix(5, 0) }, false},
		"tools":         {func(s *site) { s.builder.version = "2" }, false},
		"unknown tools": {func(s *site) { s.builder.version = ""; s.build() }, false},
		"force":         {func(s *site) { s.options.Force = true }, false},
		"edit during a build, then undone": {func(s *site) {
			s.options.Force, s.builder.during = true, func() { s.write("a.txt", "two") }
			s.build()
			s.options.Force, s.builder.during = false, nil
			s.write("a.txt", "one")
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.build()
			c.change(s)
			before := s.builder.builds.Load()
			if skipped := s.build().Skipped; skipped != c.skipped || skipped != (s.builder.builds.Load() == before) {
				t.Errorf("skipped: %v", skipped)
			}
		})
	}
}

func TestBuildMendsItsLayout(t *testing.T) {
	s := newSite(t)
	s.options.Platforms = []v1.Platform{{OS: "linux", Architecture: "amd64"}, {OS: "linux", Architecture: "arm64"}}
	first := s.build()
	for _, file := range append(s.blobs(), s.path(".func/image/index.json")) {
		text, err := os.ReadFile(file)
		s.check(err)
		damages := []string{"", string(text[:len(text)/2])}
		if text[0] == '{' {
			damages = append(damages, "null", "{}", strings.Replace(string(text), "sha256", "sha257", 1))
		}
		for _, damaged := range damages {
			s.check(os.WriteFile(file, []byte(damaged), 0o644))
			built := s.build()
			if err := validate.Index(built.Index); err != nil || built.Skipped || built.Digest != first.Digest {
				t.Fatalf("after %s became %.40q: %+v, %v", file, damaged, built, err)
			}
		}
	}
}

func TestBuildKeepsOnlyTheLatest(t *testing.T) {
	s := newSite(t)
	s.build()
	s.write("a.txt", "two")
	s.write(".func/image/blobs/sha256/0123.part", "from a build that was killed")
	s.write(".func/image/work/1/layer", "likewise")
	s.build()
	if blobs := s.blobs(); len(blobs) != 3 {
		t.Errorf("want a manifest, a configuration and a layer, got %q", blobs)
	}
	if _, err := os.Stat(s.path(".func/image/work")); err == nil {
		t.Error("the work folder is still there")
	}
}

func TestBuildsTakeTurns(t *testing.T) {
	s := newSite(t)
	var group sync.WaitGroup
	for range 4 {
		p, err := project.Open(s.Dir)
		s.check(err)
		group.Go(func() {
			if _, err := lifecycle.Build(t.Context(), p, s.options); err != nil {
				t.Error(err)
			}
		})
	}
	if group.Wait(); s.builder.builds.Load() != 1 {
		t.Errorf("it was built %d times", s.builder.builds.Load())
	}
}

func TestBuildRefusesLinksOut(t *testing.T) {
	for _, target := range []string{"..", "../absent", os.TempDir(), "self/../outside"} {
		s := newSite(t)
		s.write("../outside", "private")
		s.check(errors.Join(os.Symlink(".", s.path("self")), os.Symlink(target, s.path("link"))))
		s.refused("link links to " + target + ", which is no relative path within the project")
		s.write(".funcignore", "link")
		s.build()
	}
}

func TestBuildSavesChoicesOnlyOnSuccess(t *testing.T) {
	s := newSite(t)
	before := s.File
	s.options.Registry, s.options.BuilderImage = "registry.test/team", "registry.test/builder"
	s.write(".wh.a", "")
	s.refused("means a deletion")
	if !reflect.DeepEqual(s.File, before) {
		t.Errorf("a failure left %+v", s.File)
	}
	s.check(os.Remove(s.path(".wh.a")))
	s.build()
	want := "specVersion: 0.36.0\nname: hello # a comment\nruntime: go\nregistry: registry.test/team\nbuild:\n  builderImages:\n    copier: registry.test/builder\n"
	if text, _ := os.ReadFile(s.path("func.yaml")); string(text) != want {
		t.Errorf("func.yaml is\n%s", text)
	}
}

func TestImageName(t *testing.T) {
	for _, c := range []struct{ savedImage, savedRegistry, image, registry, want string }{
		{want: "localhost/f:latest"},
		{savedRegistry: "r.test/a/", want: "r.test/a/f:latest"},
		{savedRegistry: "r.test/a", registry: "r.test:5000", want: "r.test:5000/f:latest"},
		{savedImage: "r.test/x:v1", registry: "other.test", want: "r.test/x:v1"},
		{savedImage: "r.test/x:v1", image: "r.test:5000/y", want: "r.test:5000/y:latest"},
		{registry: "https://r.test"},
		{image: "r.test/Capital"},
		{image: "r.test/x:"},
		{image: "--flag"},
		{image: "r.test/x@sha256:" + strings.Repeat("0", 64)},
	} {
		p := &project.Project{File: funcyaml.File{Name: "f", Image: c.savedImage, Registry: c.savedRegistry}}
		if got, err := lifecycle.ImageName(p, lifecycle.BuildOptions{Image: c.image, Registry: c.registry}); got != c.want || (err == nil) != (got != "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestSecondPushUploadsNothing(t *testing.T) {
	registry := imagetest.NewRegistry(false)
	defer registry.Close()
	s := newSite(t)
	s.options.Push, s.options.Image, s.options.Access = true, registry.Host+"/hello", &oci.Registry{Keychain: registry}
	s.options.Signer = buildtest.Key(t)
	first := s.build()
	if want := fmt.Sprintf("%s/hello@%s", registry.Host, first.Digest); first.Pushed != want {
		t.Errorf("pushed %s, want %s", first.Pushed, want)
	}
	watch := func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodHead && r.Method != http.MethodGet {
			t.Errorf("%s %s", r.Method, r.URL)
		}
		return false
	}
	registry.Intercept.Store(&watch)
	if second := s.build(); second.Pushed != first.Pushed {
		t.Errorf("%s became %s", first.Pushed, second.Pushed)
	}
}

func TestTagWaitsForItsSignature(t *testing.T) {
	registry := imagetest.NewRegistry(false)
	defer registry.Close()
	s := newSite(t)
	s.options.Push, s.options.Image, s.options.Access = true, registry.Host+"/hello", &oci.Registry{Keychain: registry}
	s.options.Signer = buildtest.Key(t)
	refuse := func(w http.ResponseWriter, r *http.Request) bool {
		isSignature := r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/manifests/sha256-")
		if isSignature {
			w.WriteHeader(http.StatusForbidden)
		}
		return isSignature
	}
	registry.Intercept.Store(&refuse)
	s.refused("denied access")
	if digest, err := s.options.Access.Digest(t.Context(), s.options.Image); err == nil {
		t.Errorf("the tag names %s, which is not signed", digest)
	}

	registry.Intercept.Store(nil)
	pushed, err := name.NewDigest(s.build().Pushed)
	s.check(err)
	referrers, err := remote.Referrers(pushed, registry.Options()...)
	s.check(err)
	if list, err := referrers.IndexManifest(); err != nil || len(list.Manifests) != 1 {
		t.Errorf("after another try, the signatures are %+v, %v", list, err)
	}
}

func TestReuseTakesThePreviousBuild(t *testing.T) {
	s := newSite(t)
	reusing := s.options
	reusing.Reuse = true
	if _, err := lifecycle.Build(t.Context(), s.Project, reusing); err == nil || !strings.Contains(err.Error(), "no earlier build") {
		t.Errorf("got %v", err)
	}
	first := buildtest.Build(t, s.Project, s.options)
	buildtest.Write(t, s.Dir, map[string]string{"later": ""})
	if again := buildtest.Build(t, s.Project, reusing); again.Digest != first.Digest {
		t.Errorf("got %s, want %s", again.Digest, first.Digest)
	}
}
