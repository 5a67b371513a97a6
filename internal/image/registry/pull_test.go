package registry

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// withLayer returns a registry that has fn:v1, and lets serve answer for its only layer.
func withLayer(t *testing.T, serve func(w http.ResponseWriter, req *http.Request, content []byte)) *imagetest.Registry {
	r, content := imagetest.NewRegistry(false), make([]byte, 1<<20)
	t.Cleanup(r.Close)
	_, _ = rand.Read(content)
	layer := static.NewLayer(content, types.OCIUncompressedLayer)
	r.Push(imagetest.Image(v1.Config{}, layer), "fn:v1")
	digest, _ := layer.Digest()
	intercept := func(w http.ResponseWriter, req *http.Request) bool {
		isLayer := strings.HasSuffix(req.URL.Path, digest.Hex)
		if isLayer {
			serve(w, req, content)
		}
		return isLayer
	}
	r.Intercept.Store(&intercept)
	return r
}

// pull reads the layer, whose digest go-containerregistry checks.
func pull(t *testing.T, client *Client, r *imagetest.Registry) error {
	client.Keychain = r
	found, _, err := client.Get(t.Context(), r.Host+"/fn:v1")
	if err != nil {
		return err
	}
	image, _ := found.Image()
	layers, _ := image.Layers()
	content, err := layers[0].Compressed()
	if err != nil {
		return Explain(r.Host, err)
	}
	_, err = io.Copy(io.Discard, content)
	return errors.Join(err, content.Close())
}

func serveRanges(w http.ResponseWriter, req *http.Request, content []byte) {
	http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(content))
}

// cutWriter drops the connection after some bytes.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (w *cutWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.left)])
	if w.left -= n; n < len(p) {
		_ = http.NewResponseController(w.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func TestCutDownload(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		ranges, changes bool
		cuts            int64
		want            string
	}{
		"is resumed":                {ranges: true, cuts: 99},
		"is repeated":               {cuts: 2},
		"is given up":               {cuts: 99, want: "broke off after 100000 bytes"},
		"is still checked as whole": {ranges: true, changes: true, cuts: 1, want: "checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			r := withLayer(t, func(w http.ResponseWriter, req *http.Request, content []byte) {
				if !c.ranges {
					req.Header.Del("Range")
				}
				if requests.Add(1) <= c.cuts {
					w = &cutWriter{w, 100_000}
				} else if c.changes {
					content = make([]byte, len(content))
				}
				serveRanges(w, req, content)
			})
			wantFailure(t, pull(t, &Client{}, r), c.want)
		})
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		header func() string
		want   string
	}{
		{func() string { return "2" }, ""},
		{func() string { return time.Now().Add(3 * time.Second).UTC().Format(http.TimeFormat) }, ""},
		{func() string { return strconv.Itoa(6 * 3600) }, "asks to wait 6h0m0s"},
	} {
		t.Run(c.header(), func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			var first atomic.Pointer[time.Time]
			r := withLayer(t, func(w http.ResponseWriter, req *http.Request, content []byte) {
				if first.CompareAndSwap(nil, new(time.Now())); time.Since(*first.Load()) >= 2*time.Second {
					serveRanges(w, req, content)
					return
				}
				requests.Add(1)
				w.Header().Set("Retry-After", c.header())
				w.WriteHeader(http.StatusTooManyRequests)
			})
			if wantFailure(t, pull(t, &Client{}, r), c.want); requests.Load() != 1 {
				t.Errorf("%d requests came too soon", requests.Load()-1)
			}
		})
	}
}

func TestRedirectToAPrivateAddress(t *testing.T) {
	t.Parallel()
	var blob atomic.Pointer[[]byte]
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != "" || !strings.HasPrefix(req.Host, "127.0.0.1:") {
			t.Errorf("the storage was called as %s, with %v", req.Host, req.Header)
		}
		serveRanges(&cutWriter{w, 600_000}, req, *blob.Load())
	}))
	defer storage.Close()
	r := withLayer(t, func(w http.ResponseWriter, req *http.Request, content []byte) {
		blob.Store(&content)
		http.Redirect(w, req, storage.URL+"/bucket/object", http.StatusTemporaryRedirect)
	})
	r.Host = strings.Replace(r.Host, "127.0.0.1", "localhost", 1) // a redirect within one host needs no leave
	for allowed, want := range map[string]string{
		"127.0.0.1": "", storage.Listener.Addr().String(): "",
		"127.0.0.1:1": "--registry-redirect 127.0.0.1", "::1": "--registry-redirect 127.0.0.1",
	} {
		wantFailure(t, pull(t, &Client{Redirects: []string{allowed}}, r), want)
	}
}

func TestTokenServerAtAPrivateAddress(t *testing.T) {
	t.Parallel()
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, password, _ := req.BasicAuth()
		fmt.Fprintf(w, `{"token": %q}`, password)
	}))
	defer tokens.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Authorization") != "Bearer "+imagetest.Password {
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="test"`, tokens.URL))
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"tags": ["v1"]}`)
	}))
	defer server.Close()
	for allowed, want := range map[string]string{"127.0.0.1": "", "::1": "--registry-redirect 127.0.0.1"} {
		client := &Client{Keychain: &imagetest.Registry{}, Redirects: []string{allowed}}
		_, err := client.Tags(t.Context(), server.Listener.Addr().String()+"/fn")
		wantFailure(t, err, want)
	}
}

// answerSlowly is a name server over a stream, for which every name is 127.0.0.1.
func answerSlowly(conn net.Conn, delay time.Duration) {
	defer conn.Close()
	query := make([]byte, 512)
	if _, err := conn.Read(query); err != nil {
		return
	}
	const length, header = 2, 12
	end := length + header + bytes.IndexByte(query[length+header:], 0) + 5
	answer := append([]byte{0, 0, query[2], query[3], 0x81, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, query[length+header:end]...)
	if wantsIPv4 := query[end-3] == 1; wantsIPv4 {
		answer[9] = 1
		answer = append(answer, 0xc0, header, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, 1)
	}
	answer[1] = byte(len(answer) - length)
	time.Sleep(delay)
	_, _ = conn.Write(answer)
}

func TestSlowNameLookup(t *testing.T) {
	t.Parallel()
	r := withLayer(t, serveRanges)
	r.Host = strings.Replace(r.Host, "127.0.0.1", "registry.test", 1)
	// A resolver gives a server 5 s. Here the first query goes unanswered, and the next is slow.
	began := time.Now()
	client := &Client{PlainHTTP: []string{r.Host}, resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go answerSlowly(theirs, time.Until(began.Add(greetingPatience+200*time.Millisecond)))
		return ours, nil
	}}}
	transport, err := client.transport(r.Host)
	if err != nil {
		t.Fatal(err)
	}
	transport.Proxy = nil // whatever this machine's is
	wantFailure(t, pull(t, client, r), "")
}

func TestPodmansLoginBesideDockers(t *testing.T) {
	r, home := withLayer(t, serveRanges), t.TempDir()
	for name, value := range map[string]string{"HOME": home, "DOCKER_CONFIG": home + "/.docker", "XDG_RUNTIME_DIR": home + "/run", "XDG_CONFIG_HOME": "", "REGISTRY_AUTH_FILE": ""} {
		t.Setenv(name, value)
	}
	write := func(name, entry, password string) {
		name, login := filepath.Join(home, name), base64.StdEncoding.EncodeToString([]byte(imagetest.User+":"+password))
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, entry, login), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct{ file, entry, password, want string }{
		{".docker/config.json", "other.test", imagetest.Password, "denied access"},
		{".config/containers/auth.json", r.Host + "/other", imagetest.Password, "denied access"},
		{".config/containers/auth.json", r.Host + "/fn", imagetest.Password, ""},
		{"run/containers/auth.json", r.Host, "wrong", "denied access"},
		{".docker/config.json", r.Host, imagetest.Password, ""},
	} {
		write(step.file, step.entry, step.password)
		_, err := (&Client{}).Digest(t.Context(), r.Host+"/fn:v1")
		wantFailure(t, err, step.want)
	}
}
