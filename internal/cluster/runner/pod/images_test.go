package pod

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	server "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/clusterimage"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// private is a registry with its own authority and a password.
type private struct {
	*httptest.Server
	repository string
	client     *registry.Client
}

func newPrivate(t *testing.T) private {
	handler := server.New(server.Logger(log.New(io.Discard, "", 0)))
	s := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "robot" || password != "secret" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	host, authority := s.Listener.Addr().String(), filepath.Join(t.TempDir(), "ca.crt")
	check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600))
	config := fmt.Sprintf(`{"auths": {%q: {"username": "robot", "password": "wrong"}, "https://%[1]s/team": {"auth": "cm9ib3Q6c2VjcmV0"}}}`, host)
	secrets := pullSecrets(func(context.Context) ([]corev1.Secret, error) {
		return []corev1.Secret{{Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte(config)}}}, nil
	})
	return private{s, host + "/team/fn", &registry.Client{CAFiles: []string{authority}, Keychain: secrets}}
}

// push publishes an image whose command is the given word, and returns its digest.
func (p private) push(t *testing.T, tag, word string) string {
	image, err := clusterimage.New("images.go", v1.Platform{OS: "linux", Architecture: runtime.GOARCH}, word)
	check(t, err)
	name, err := clusterimage.Push(t.Context(), p.client, p.repository+":"+tag, image)
	check(t, err)
	return name[strings.IndexByte(name, '@')+1:]
}

func TestTagsInAPrivateRegistry(t *testing.T) {
	p := newPrivate(t)
	for _, tag := range []string{"v0.4", "v0.4.1", "v0.4.9", "v0.5.2", "v0.5.10", "v0.6.0-rc.1", "latest"} {
		p.push(t, tag, tag)
	}
	m := newImages(p.client, []string{"*"}, time.Hour)
	for tag, want := range map[function.Tag]string{
		"v0.4.1": "v0.4.1", "v0.4": "v0.4", "~0.4": "v0.4.9", "v0.5": "v0.5.10", "": "v0.5.10", "latest": "latest",
	} {
		if w, err := m.find(t.Context(), p.repository, tag, ""); err != nil || w.Version != want || !slices.Equal(w.Command, []string{"/images.go", want}) {
			t.Errorf("%q gives %+v, %v; want %s", tag, w, err, want)
		}
	}
	if _, err := m.find(t.Context(), p.repository, "^3", ""); !strings.Contains(fmt.Sprint(err), "none of the 7 tags") {
		t.Errorf("got %v", err)
	}
	if _, err := m.find(t.Context(), strings.Replace(p.repository, "/team/", "/teamster/", 1), "latest", ""); !strings.Contains(fmt.Sprint(err), "denied access") {
		t.Errorf("got %v", err)
	}
}

func TestAMovedTagIsFollowedAndAnOutageIsSurvived(t *testing.T) {
	p := newPrivate(t)
	m := newImages(p.client, []string{"*"}, 0)
	want := func(digest, want string) {
		t.Helper()
		if w, err := m.find(t.Context(), p.repository, "latest", digest); err != nil || w.Digest != want {
			t.Errorf("got %s, %v; want %s", w.Digest, err, want)
		}
	}
	first := p.push(t, "latest", "first")
	want("", first)
	second := p.push(t, "latest", "second")
	want("", second)
	p.Close()
	want(first, first)
	want("", second)
}

func TestTheAllowListComparesWholeElements(t *testing.T) {
	m := newImages(nil, []string{"example.com/team/", "docker.io/library", "localhost:5000"}, 0)
	for repository, want := range map[string]bool{
		"example.com/team/fn": true, "example.com/team": true, "busybox": true, "docker.io/library/a": true, "localhost:5000/a/b": true,
		"example.com/team-other/fn": false, "example.com.example.org/team/fn": false, "someone/fn": false, "localhost:50001/a/b": false,
	} {
		if m.allows(repository) != want {
			t.Errorf("want %s to be allowed: %t", repository, want)
		}
	}
}

func TestWhatAPullSecretCovers(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"https://index.docker.io/v1/", "index.docker.io/library/a"}: true,
		{"docker.io", "index.docker.io/library/a"}:                   true,
		{"*.example.com", "eu.example.com/a"}:                        true,
		{"*.example.com", "a.b.example.com/a"}:                       false,
		{"example.com", "example.com:5000/a"}:                        false,
		{"example.com/a", "example.com/ab"}:                          false,
	} {
		if (registry.Fit(pair[0], pair[1]) > 0) != want {
			t.Errorf("want %q to cover %s: %t", pair[0], pair[1], want)
		}
	}
}
