package kube

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

const aPod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}}`

// connect returns the client of a server that answers with handle, and its kubeconfig.
func connect(t *testing.T, user string, handle http.HandlerFunc) (*Client, string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	check(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: c,
  clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}],
  contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {%s}}]}`, server.URL, user), 0o600))
	c, err := New(Options{Kubeconfig: kubeconfig})
	check(t, err)
	return c, kubeconfig
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestARequestIsRepeatedAfterA429(t *testing.T) {
	var requests atomic.Int32
	c, _ := connect(t, "token: t", func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%2 == 1 {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		} else if r.URL.Path == "/api/v1" {
			fmt.Fprint(w, `{"resources": [{"name": "pods"}]}`)
		} else {
			fmt.Fprint(w, aPod)
		}
	})
	var read, applied corev1.Pod
	check(t, c.Get(t.Context(), Pods, "shop", "web", &read))
	check(t, c.Apply(t.Context(), Pods, "shop", "web", json.RawMessage(aPod), &applied))
	served, err := c.Serves(t.Context(), Pods)
	check(t, err)
	log, err := c.Logs(t.Context(), "shop", "web", LogOptions{})
	check(t, err)
	check(t, log.Close())
	if read.Name != "web" || applied.Name != "web" || !served || requests.Load() != 8 {
		t.Errorf("got %v, %v and %v in %d requests", read, applied, served, requests.Load())
	}
}

func TestAnExpiredOIDCTokenIsRefreshedAndKept(t *testing.T) {
	token := func(life time.Duration) string {
		return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, time.Now().Add(life).Unix())) + ".x"
	}
	fresh := token(time.Hour)
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"token_endpoint": "http://%s/token", "access_token": "a", "id_token": %q}`, r.Host, fresh)
	}))
	defer issuer.Close()
	user := fmt.Sprintf("auth-provider: {name: oidc, config: {idp-issuer-url: %q, client-id: cli, refresh-token: r, id-token: %q}}", issuer.URL, token(-time.Hour))
	c, kubeconfig := connect(t, user, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+fresh {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, aPod)
	})
	check(t, c.Get(t.Context(), Pods, "shop", "web", nil))
	if saved, err := os.ReadFile(kubeconfig); !strings.Contains(string(saved), fresh) {
		t.Errorf("the kubeconfig lacks the new token: %s%v", saved, err)
	}
}

// kubelet forwards port 80 to a program that echoes five bytes. The pod "locked" is forbidden.
func kubelet(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(r.URL.Path, "/locked/") {
		refusal := apierrors.NewForbidden(corev1.Resource("pods"), "locked", io.EOF).ErrStatus
		refusal.APIVersion, refusal.Kind = "v1", "Status"
		w.WriteHeader(http.StatusForbidden)
		_ = json.NewEncoder(w).Encode(refusal)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return
	}
	streams := make(chan httpstream.Stream, 2)
	tunnel := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(s httpstream.Stream, replied <-chan struct{}) error {
		go func() { <-replied; streams <- s }()
		return nil
	})
	defer tunnel.Close()
	reasons, data := <-streams, <-streams
	if data.Headers().Get(corev1.StreamType) != corev1.StreamTypeData {
		reasons, data = data, reasons
	}
	if data.Headers().Get(corev1.PortHeader) == "80" {
		_, _ = io.CopyN(data, data, 5)
	} else {
		fmt.Fprint(reasons, "connection refused")
	}
	_, _ = data.Close(), reasons.Close()
	<-tunnel.CloseChan()
}

func TestAForwardedPortCarriesDataOrSaysWhyNot(t *testing.T) {
	c, _ := connect(t, "token: t", kubelet)
	for port, want := range map[int]string{80: "hello <nil>", 81: " cannot forward a port to the pod web: connection refused"} {
		conn, err := c.DialPod(t.Context(), "shop", "web", port)
		check(t, err)
		_, _ = io.WriteString(conn, "hello") // a failure shows in the read too
		answer, err := io.ReadAll(conn)
		if got := fmt.Sprintf("%s %v", answer, err); got != want {
			t.Errorf("port %d: got %q, want %q", port, got, want)
		}
		check(t, conn.Close())
	}
	if _, err := c.DialPod(t.Context(), "shop", "locked", 80); !IsForbidden(err) {
		t.Errorf("a refusal gives %v", err)
	}
}
