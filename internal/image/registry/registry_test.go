package registry

import (
	"context"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

func TestSources(t *testing.T) {
	var client Client
	for _, text := range []string{"a.test/team=m.test/copy/", "a.test=n.test", "docker.io=m.test/hub"} {
		mirror, err := ParseMirror(text)
		if err != nil {
			t.Fatal(err)
		}
		client.Mirrors = append(client.Mirrors, mirror)
	}
	for image, want := range map[string]string{
		"a.test/team/fn:v1":   "m.test/copy/fn:v1 n.test/team/fn:v1 a.test/team/fn:v1",
		"a.test/teammate:v1":  "n.test/teammate:v1 a.test/teammate:v1",
		"a.test.other/fn:v1":  "a.test.other/fn:v1",
		"someone/function:v1": "m.test/hub/someone/function:v1 index.docker.io/someone/function:v1",
	} {
		sources, err := client.Sources(image)
		var names []string
		for _, source := range sources {
			names = append(names, source.Name())
		}
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", image, got, err, want)
		}
	}
	for _, text := range []string{"", "a.test", "a.test=", "a.test=https://m.test"} {
		if _, err := ParseMirror(text); err == nil {
			t.Errorf("%q was taken for a mirror", text)
		}
	}
}

func TestPlainHTTPMustBeAskedFor(t *testing.T) {
	client := &Client{PlainHTTP: []string{"asked.test:5000"}}
	for host, want := range map[string]bool{
		"127.0.0.1:5000": true, "[::1]:5000": true, "localhost": true, "asked.test:5000": true,
		"asked.test": false, "10.0.0.1:5000": false, "localhost.test": false, "registry.local": false,
	} {
		if got := client.AllowsPlainHTTP(host); got != want {
			t.Errorf("%s: got %t", host, got)
		}
	}
	// The context has ended, so that nothing is sent even if the rule is broken.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	req, _ := http.NewRequestWithContext(ended, http.MethodGet, "http://registry.test/v2/", nil)
	if _, err := (roundTripper{client}).RoundTrip(req); err == nil || !strings.Contains(err.Error(), "--insecure-registry registry.test") { //nolint:bodyclose // There is none.
		t.Errorf("got %v", err)
	}
}

func TestDockersCertificateFolder(t *testing.T) {
	r, home := imagetest.NewRegistry(true), t.TempDir()
	defer r.Close()
	want := r.Push(imagetest.Image(v1.Config{}), "fn:v1")
	t.Setenv("HOME", home)
	dir := filepath.Join(home, ".docker", "certs.d", r.Host)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw})
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "ca.crt"), authority, 0o600)); err != nil {
		t.Fatal(err)
	}
	client := &Client{Keychain: r}
	if got, err := client.Digest(t.Context(), r.Host+"/fn:v1"); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := client.Digest(t.Context(), r.Host+"/fn:v2"); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestSilentRegistryIsGivenUp(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client := &Client{Keychain: &imagetest.Registry{}}
	if _, err := client.Tags(t.Context(), listener.Addr().String()+"/fn"); !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), "no answer") {
		t.Errorf("got %v", err)
	}
}
