package install

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/run/library"
	"github.com/fnpipe/fnpipe/internal/testkit/librarytest"
)

func TestAssetNames(t *testing.T) {
	for name, want := range map[string][3]string{
		"audit_1.2.0_linux_amd64.tar.gz":     {"audit", "v1.2.0", "linux/amd64"},
		"s3-audit-v1.2.0-rc.1-darwin-arm64":  {"s3-audit", "v1.2.0-rc.1", "darwin/arm64"},
		"my_audit_1.2.0_Linux_x86_64.tar.gz": {"my_audit", "v1.2.0", "linux/amd64"},
		"audit_windows_amd64.exe":            {"audit", "", "windows/amd64"},
		"audit-1.2.0.zip":                    {"audit", "v1.2.0", ""},
		"audit\xff":                          {"audit\xff", "", ""},
	} {
		if a := parseAsset(name); [3]string{a.id, a.version, a.platform} != want {
			t.Errorf("%s: got %+v, want %q", name, a, want)
		}
	}
}

func TestEveryPackaging(t *testing.T) {
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	member, _ := w.Create("dist/audit")
	_, _ = io.WriteString(member, script)
	_ = w.Close()
	f := newFixture(t)
	for name, text := range map[string]string{
		"audit_1.0.0":        script,
		"audit_1.0.1.zip":    zipped.String(),
		"audit_1.0.2.tar.gz": tarball("helper*", "#!other", "bin/audit", script),
		"audit_1.0.3.tar.gz": tarball("README", "text", "main*", script, "audit", "->/bin/sh"),
	} {
		f.accepts(f.url+name, f.publish(name, text), script)
	}
	if releases, _ := f.Library.Releases("audit"); len(releases) != 4 {
		t.Errorf("the library has %d releases, want all 4", len(releases))
	}
}

func TestBadDownloadsLeaveTheLibraryAsItWas(t *testing.T) {
	f := newFixture(t)
	good := tarball("audit", script)
	digest := f.publish(file, good)
	f.refuses(f.url+file, "", "nothing vouches")
	f.accepts(f.url+file, digest, script)
	f.Force, f.MaxSize = true, 1<<20

	for _, c := range [][2]string{
		{tarball("../audit", script), "leads out of the archive"},
		{tarball("audit", script, "/etc/x", ""), "leads out of the archive"},
		{tarball("a*", script, "b*", script), "but has 2"},
		{tarball("audit", script+strings.Repeat("\n", 2<<20)), "larger than the limit"},
		{strings.Repeat("\n", 2<<20), "larger than the limit"},
		{good[:len(good)/2], "cannot unpack"},
		{"<html>", "holds no program"},
	} {
		f.refuses(f.url+file, f.publish(file, c[0]), c[1])
	}
	f.SkipVerify = true
	f.publish(file, tarball("audit", "#!evil"))
	f.refuses(f.url+file, digest, "has been replaced")
	f.refuses(f.url+"audit_1.3.0", digest, "404")
	f.refuses(f.url+"audit", digest, "give --version")
	f.refuses(f.url+"a/../"+file, digest, "not the URL of a file")
	f.refuses(f.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		_, _ = io.WriteString(w, script)
	})+file, digest, "cut short")
	f.refuses(f.serve(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
	})+file, digest, "larger than the limit")
}

func TestInterruptedInstall(t *testing.T) {
	f := newFixture(t)
	ctx, interrupt := context.WithCancel(t.Context())
	source, err := ParsePrebuilt(f.serve(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, file) {
			interrupt()
			<-r.Context().Done()
		}
		http.NotFound(w, r)
	})+file, "")
	f.must(err)
	f.SkipVerify = true
	if _, _, err := f.Install(ctx, Request{Source: source}); !errors.Is(err, context.Canceled) || f.contents() != "" {
		t.Fatalf("got %v, and a library of %q", err, f.contents())
	}

	// A killed process leaves its staging folder, or a program without a record.
	entry := f.accepts(f.url+file, f.publish(file, script), script)
	want, dir := f.contents(), filepath.Dir(entry.Program())
	f.must(os.Mkdir(filepath.Join(dir, ".staging"), 0o755))
	f.must(os.WriteFile(filepath.Join(dir, ".staging", "download"), nil, 0o600))
	f.must(os.WriteFile(filepath.Join(dir, "sha256-0123"), nil, 0o600))
	if f.accepts(f.url+file, "", script); f.contents() != want {
		t.Errorf("left over:\n%s", f.contents())
	}
}

func TestNothingIsFetchedTwice(t *testing.T) {
	f := newFixture(t)
	digest := f.publish(file, script)
	var installs sync.WaitGroup
	for range 8 {
		installs.Go(func() {
			if _, err := f.install(f.url+file, digest); err != nil {
				t.Error(err)
			}
		})
	}
	installs.Wait()
	entry := f.accepts(f.url+file, digest, script)
	if got := f.downloads.Load(); got != 1 {
		t.Errorf("%d downloads, want 1", got)
	}

	f.must(os.WriteFile(entry.Program(), []byte("#!altered"), 0o700))
	if err := entry.Check(); err == nil {
		t.Error("an altered program passes")
	}
	f.accepts(f.url+file, digest, script)
	f.refuses(f.url+"audit_1.2.0", f.publish("audit_1.2.0", "#!other"), "replace it with --force")
	f.Force = true
	if f.accepts(f.url+file, digest, script); f.downloads.Load() != 3 {
		t.Errorf("%d downloads, want 3", f.downloads.Load())
	}
}

func TestLockFromAnotherPlatform(t *testing.T) {
	const theirs = "audit_1.2.0_FreeBSD_riscv64.zip"
	f := newFixture(t)
	want := map[string]string{library.Platform: f.publish(file, script), "freebsd/riscv64": f.publish(theirs, "#!theirs")}
	f.publish("other_1.2.0_linux_s390x", "")
	f.publishList(file, theirs, "other_1.2.0_linux_s390x")
	entry := f.accepts(strings.Replace(f.url, "//", "//user:secret@", 1)+"audit_1.2.0_{os}_{arch}.tar.gz", want[library.Platform], script)
	if !maps.Equal(entry.Digests, want) || entry.Source != f.url+"audit_1.2.0_{os}_{arch}.tar.gz" {
		t.Errorf("recorded %v from %s, want %v and no password", entry.Digests, entry.Source, want)
	}

	f.Library = library.Library(t.TempDir())
	req, _, err := Locked("audit", v1alpha1.LockedFunction{Version: "v1.2.0", Source: f.url + theirs, Digests: want})
	f.must(err)
	entry, _, err = f.Install(t.Context(), req)
	if err != nil || entry.ProgramDigest != want[library.Platform] || !maps.Equal(entry.Digests, want) {
		t.Errorf("installed %+v, %v", entry, err)
	}
	if _, _, err := Locked("audit", v1alpha1.LockedFunction{Source: "../code", Digests: map[string]string{"module": "h1:x"}}); err == nil {
		t.Error("a lock can name a folder of this machine")
	}
}

func TestSignedChecksums(t *testing.T) {
	const older = "audit_1.1.0_" + here + ".tar.gz"
	f := newFixture(t)
	cosign := librarytest.NewKeySigner(t)
	sign := func(c *librarytest.Cosign) {
		c.Sign("sign-blob", "--bundle", f.path("checksums.txt.sigstore.json"), f.path("checksums.txt"))
	}
	f.trust(f.url, cosign.Rule)
	f.publish(file, script)
	f.publish(older, "#!older")
	f.publishList(file, older)
	f.refuses(f.url+file, "", "is not signed")
	sign(librarytest.NewKeySigner(t))
	f.refuses(f.url+file, "", "does not accept the signature")
	sign(cosign)

	f.publish(file, "#!older")
	f.refuses(f.url+file, "", "has been replaced")
	f.publishList(file, older)
	f.refuses(f.url+file, "", "does not accept the signature")
	f.publish("audit_1.3.0_"+here, script)
	f.publish(file, script)
	f.publishList(file, older)
	f.refuses(f.url+"audit_1.3.0_"+here, "", "does not cover the name")
	if entry := f.accepts(f.url+file, "", script); entry.Verification != v1alpha1.VerifiedBySignature || !strings.HasPrefix(entry.Signer, "key ") {
		t.Errorf("verified by %s, %s", entry.Verification, entry.Signer)
	}
}

func TestKeylessAttestation(t *testing.T) {
	const other = "other_1.2.0_" + here + ".tar.gz"
	f := newFixture(t)
	cosign, _ := librarytest.NewKeylessSigner(t)
	bundle := "--bundle=" + f.path(file+bundleSuffix)
	attest := func(name string) {
		cosign.Sign("attest-blob", bundle, "--type=https://example.test/release", "--predicate", f.path("predicate.json"), f.path(name))
	}
	f.publish("predicate.json", "{}")
	f.publish(file, script)
	f.publish(other, script)
	f.trust(f.url, cosign.Rule)

	cosign.Sign("sign-blob", bundle, f.path(file))
	f.refuses(f.url+file, "", "does not cover the name")
	attest(other)
	f.refuses(f.url+file, "", "does not cover the name")
	attest(file)
	stranger, _ := librarytest.NewKeylessSigner(t)
	for _, rule := range []string{
		stranger.Rule,
		strings.Replace(cosign.Rule, librarytest.Identity, "intern@example.test", 1),
		strings.Replace(cosign.Rule, librarytest.Issuer, "https://other.test", 1),
		strings.Replace(cosign.Rule, "identity: '"+librarytest.Identity, "identityRegexp: 'release@example", 1),
	} {
		f.trust(f.url, rule)
		f.refuses(f.url+file, "", "does not accept the signature")
	}
	f.trust(f.url, strings.Replace(cosign.Rule, "identity: 'release", "identityRegexp: '.+", 1))
	if entry := f.accepts(f.url+file, "", script); entry.Signer != librarytest.Identity+" ("+librarytest.Issuer+")" {
		t.Errorf("signed by %s", entry.Signer)
	}
}
