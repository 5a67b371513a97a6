package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/image/trust"
	"github.com/fnpipe/fnpipe/internal/run/library"
	"github.com/fnpipe/fnpipe/progress"
)

const (
	here   = runtime.GOOS + "_" + runtime.GOARCH
	file   = "audit_1.2.0_" + here + ".tar.gz"
	script = "#!/bin/sh\ncat\n"
)

// fixture is an empty library, and a folder of release files that is served on loopback.
type fixture struct {
	Installer
	t         *testing.T
	dir, url  string
	downloads atomic.Int32
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, dir: t.TempDir()}
	f.Installer = Installer{Library: library.Library(t.TempDir()), Registry: &registry.Client{}, Progress: progress.OrSilent(nil)}
	f.url = f.serve(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tar.gz") {
			f.downloads.Add(1)
		}
		http.FileServer(http.Dir(f.dir)).ServeHTTP(w, r)
	})
	return f
}

func (f *fixture) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	f.t.Cleanup(server.Close)
	return server.URL + "/"
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// publish serves a file, and returns its digest.
func (f *fixture) publish(name, text string) string {
	f.t.Helper()
	f.must(os.WriteFile(f.path(name), []byte(text), 0o600))
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

// publishList serves a checksums.txt for files that have been published.
func (f *fixture) publishList(names ...string) {
	f.t.Helper()
	var list strings.Builder
	for _, name := range names {
		digest, err := library.HashFile(f.path(name))
		f.must(err)
		fmt.Fprintf(&list, "%s  %s\n", strings.TrimPrefix(digest, "sha256:"), name)
	}
	f.publish("checksums.txt", list.String())
}

func (f *fixture) trust(source, signer string) {
	f.t.Helper()
	f.publish("trust.yaml", fmt.Sprintf("{apiVersion: fnpipe.dev/v1alpha1, kind: TrustPolicy, rules: [{source: '%s', %s}]}", source, signer))
	var err error
	f.Trust, err = trust.Load(f.path("trust.yaml"))
	f.must(err)
}

func (f *fixture) install(text, digest string) (library.Entry, error) {
	source, err := ParsePrebuilt(text, "")
	req := Request{Source: source}
	if err == nil && digest != "" {
		req.Digests, err = ParseDigest(source, digest)
	}
	if err != nil {
		return library.Entry{}, err
	}
	entry, _, err := f.Install(f.t.Context(), req)
	return entry, err
}

// accepts installs a release, and checks the program that the library then has.
func (f *fixture) accepts(source, digest, program string) library.Entry {
	f.t.Helper()
	entry, err := f.install(source, digest)
	f.must(err)
	f.must(entry.Check())
	if text, err := os.ReadFile(entry.Program()); err != nil || string(text) != program {
		f.t.Fatalf("installed %.40q (%v), want %.40q", text, err, program)
	}
	return entry
}

// refuses checks that an installation fails for a reason, and changes nothing.
func (f *fixture) refuses(source, digest, reason string) {
	f.t.Helper()
	before := f.contents()
	if _, err := f.install(source, digest); err == nil || !strings.Contains(err.Error(), reason) {
		f.t.Errorf("got %v, want an error with %q", err, reason)
	}
	if after := f.contents(); after != before {
		f.t.Errorf("the library went from\n%s\nto\n%s", before, after)
	}
}

func (f *fixture) contents() (listing string) {
	f.t.Helper()
	f.must(filepath.WalkDir(string(f.Library), func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.Contains(name, ".locks") {
			digest, _ := library.HashFile(name)
			listing += name + " " + digest + "\n"
		}
		return err
	}))
	return listing
}

// tarball packs names and contents. A name that ends in "*" is executable, and contents that start with "->" are a link.
func tarball(pairs ...string) string {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	w := tar.NewWriter(zipped)
	for i := 0; i < len(pairs); i += 2 {
		header, text := &tar.Header{Name: pairs[i], Mode: 0o644}, pairs[i+1]
		if name, ok := strings.CutSuffix(header.Name, "*"); ok {
			header.Name, header.Mode = name, 0o755
		}
		if target, ok := strings.CutPrefix(text, "->"); ok {
			header.Typeflag, header.Linkname, text = tar.TypeSymlink, target, ""
		}
		header.Size = int64(len(text))
		_ = w.WriteHeader(header)
		_, _ = w.Write([]byte(text))
	}
	_, _ = w.Close(), zipped.Close()
	return packed.String()
}
