package install

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/internal/testkit/librarytest"
)

// compiled passes for a program that needs no interpreter.
const compiled = "\x7fELF program"

func newRegistry(referrersAPI bool) http.Handler {
	return registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(referrersAPI))
}

func (f *fixture) serveRegistry(handler http.Handler) string {
	return strings.TrimPrefix(f.serve(handler.ServeHTTP), "http://")
}

// push publishes an index with an image for this machine and one for another, and returns its digest.
func (f *fixture) push(image string, config v1.Config, layers ...string) string {
	f.t.Helper()
	var index v1.ImageIndex = empty.Index
	for _, arch := range []string{"other", runtime.GOARCH} {
		built, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: runtime.GOOS, Architecture: arch, Config: config})
		f.must(err)
		for _, layer := range layers {
			built, err = mutate.AppendLayers(built, static.NewLayer([]byte(layer), types.DockerLayer))
			f.must(err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: built, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: runtime.GOOS, Architecture: arch}}})
	}
	ref, err := name.ParseReference(image)
	f.must(err)
	f.must(remote.WriteIndex(ref, index))
	digest, err := index.Digest()
	f.must(err)
	return digest.String()
}

func (f *fixture) pushProgram(image, program string, labels map[string]string) string {
	f.t.Helper()
	return f.push(image, v1.Config{Entrypoint: []string{"/fn"}, Labels: labels}, tarball("fn*", program))
}

func TestProgramFromImage(t *testing.T) {
	f := newFixture(t)
	repository := f.serveRegistry(newRegistry(true)) + "audit"
	var digest string
	for _, tag := range []string{":v1.2.0", ":latest"} {
		digest = f.push(repository+tag, v1.Config{Entrypoint: []string{"fn"}, Cmd: []string{"--strict"}},
			tarball("bin", "->usr/bin", "usr/bin/fn", "->../../opt/real", "opt/real*", compiled+" replaced"), tarball("opt/real*", compiled))
	}
	newer := f.pushProgram(repository+":v1.3.0", compiled+" newer", nil)

	f.refuses(repository+":v1.2.0", "", "nothing vouches")
	f.refuses(repository+":v1.2.0@"+digest, newer, "cannot also have the digest")
	entry := f.accepts(repository, digest, compiled)
	if entry.Version != "v1.2.0" || !slices.Equal(entry.Tags, []string{"latest"}) || !slices.Equal(entry.Args, []string{"--strict"}) || entry.Digests["image"] != digest {
		t.Errorf("installed %+v", entry)
	}
	if !entry.StandsFor(repository) || entry.StandsFor("gcr.io/kpt-fn/audit") {
		t.Errorf("%s must stand for its own image, and no other", entry.Source)
	}
	if entry = f.accepts(repository+"@"+newer, "", compiled+" newer"); entry.Version != "v1.3.0" {
		t.Errorf("the digest is installed as %s", entry.Version)
	}
	if entry = f.accepts(repository+"@<1.3", "", compiled); entry.Version != "v1.2.0" {
		t.Errorf("the constraint is installed as %s", entry.Version)
	}
}

func TestBadImages(t *testing.T) {
	f := newFixture(t)
	var tamper atomic.Bool
	backend := newRegistry(true)
	layer, evil := tarball("fn*", compiled), tarball("fn*", "\x7fELF of evil")
	image := f.serveRegistry(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !tamper.Load() || !strings.Contains(r.URL.Path, "/blobs/") {
			backend.ServeHTTP(w, r)
			return
		}
		stored := httptest.NewRecorder()
		backend.ServeHTTP(stored, r)
		_, _ = io.WriteString(w, strings.Replace(stored.Body.String(), layer, evil, 1))
	})) + "audit:v1.0.0"
	for reason, layer := range map[string]string{
		"needs other files":            tarball("fn*", script),
		"/fn main.js, needs other":     tarball("fn*", compiled, "main.js", ""),
		"does not have its entrypoint": tarball("fn", "->fn"),
	} {
		f.refuses(image, f.push(image, v1.Config{Entrypoint: []string{"/fn", "main.js"}}, layer), reason)
	}
	digest := f.pushProgram(image, compiled, nil)
	f.MaxSize = 10
	f.refuses(image, digest, "larger than the limit")
	f.MaxSize = 0
	tamper.Store(true)
	f.refuses(image, digest, "cannot take a program out")
}

func TestSignedImage(t *testing.T) {
	f := newFixture(t)
	cosign := librarytest.NewKeySigner(t)
	host := f.serveRegistry(newRegistry(true))
	image := host + "audit:v1.2.0"
	f.trust(host, cosign.Rule)
	digest := f.pushProgram(image, compiled, nil)
	f.refuses(image, "", "has no signature")
	f.refuses(image, digest, "has no signature")
	f.publish("scan.json", "{}")
	cosign.Sign("attest", "--type=https://example.test/scan", "--predicate", f.path("scan.json"), image+"@"+digest)
	f.refuses(image, "", "but no signature")

	digest = f.pushProgram(image, compiled+" 2", nil)
	cosign.Sign("sign", image+"@"+digest)
	f.refuses(image, "", "not as any function and release")
	cosign.Sign("sign", "-a", "function=audit", "-a", "version=v1.2.0", image+"@"+digest)
	f.accepts(image, "", compiled+" 2")

	f.pushProgram(host+"audit:v1.3.0", compiled+" 2", nil)
	f.refuses(host+"audit:v1.3.0", "", "signed")
}

func TestKeylessImageWithLabels(t *testing.T) {
	f := newFixture(t)
	cosign, _ := librarytest.NewKeylessSigner(t)
	host := f.serveRegistry(newRegistry(false))
	f.trust(host, cosign.Rule)
	labels := map[string]string{titleLabel: "audit", versionLabel: "1.2.0"}
	for _, image := range []string{"audit:v1.2.0", "other:v1.2.0"} {
		cosign.Sign("sign", host+image+"@"+f.pushProgram(host+image, compiled, labels))
	}
	f.pushProgram(host+"audit:v1.3.0", compiled, labels)
	f.refuses(host+"other:v1.2.0", "", "is signed as audit 1.2.0")
	f.refuses(host+"audit:v1.3.0", "", "is signed as audit 1.2.0")
	f.accepts(host+"audit:v1.2.0", "", compiled)
}

func TestImageSignedUnderTag(t *testing.T) {
	f := newFixture(t)
	cosign := librarytest.NewKeySigner(t)
	host := f.serveRegistry(newRegistry(false))
	f.trust(host, cosign.Rule)
	digest := f.pushProgram(host+"audit:v1.2.0", compiled, nil)
	cosign.SignUnderTag("-a", "function=audit", "-a", "version=v1.2.0", host+"audit@"+digest)
	f.pushProgram(host+"audit:v1.3.0", compiled, nil)
	f.refuses(host+"audit:v1.3.0", "", `signed as the release "v1.2.0"`)

	signatureTag := func(digest string) name.Tag {
		tag, err := name.NewTag(host + "audit:" + strings.Replace(digest, ":", "-", 1) + ".sig")
		f.must(err)
		return tag
	}
	signature, err := remote.Get(signatureTag(digest))
	f.must(err)
	f.must(remote.Tag(signatureTag(f.pushProgram(host+"audit:v1.2.0", compiled+" evil", nil)), signature))
	f.refuses(host+"audit:v1.2.0", "", "that of another image")
	f.pushProgram(host+"audit:v1.2.0", compiled, nil)
	f.accepts(host+"audit:v1.2.0", "", compiled)
}
