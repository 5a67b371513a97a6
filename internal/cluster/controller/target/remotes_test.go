package target

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
)

func kubeconfig(server, user string) []byte {
	return fmt.Appendf(nil, `{apiVersion: v1, kind: Config, contexts: [{name: c, context: {cluster: c, user: c}}], `+
		`clusters: [{name: c, cluster: {%s}}], users: [{name: c, user: {%s}}]}`, server, user)
}

func TestKubeconfigsThatAreRefused(t *testing.T) {
	const server = `server: "https://127.0.0.1:1"`
	for want, text := range map[string][]byte{
		"exec is not":                  kubeconfig(server, "token: t, exec: {command: program}"),
		"auth-provider is not":         kubeconfig(server, "auth-provider: {name: oidc}"),
		"tokenFile is not":             kubeconfig(server, "token: t, tokenFile: file"),
		"client-certificate is not":    kubeconfig(server, "client-certificate: file"),
		"client-key is not":            kubeconfig(server, "client-certificate-data: eA==, client-key: file"),
		"certificate-authority is not": kubeconfig(server+", certificate-authority: file", "token: t"),
		"proxy-url is not":             kubeconfig(server+`, proxy-url: "http://127.0.0.1:1"`, "token: t"),
		"has no credentials":           kubeconfig(server, "as: admin"),
		"must be https":                kubeconfig(`server: "http://127.0.0.1:1"`, "token: t"),
		"server must be":               kubeconfig("", "token: t"),
		"names no context":             []byte("{apiVersion: v1, kind: Config}"),
		"cluster or user is missing":   []byte("{apiVersion: v1, kind: Config, contexts: [{name: c, context: {}}]}"),
		"cannot be parsed":             []byte("{apiVersion: v1, kind: hunter2}"),
	} {
		if _, err := restConfig(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// serve returns a target whose API server is the handler.
func serve(t *testing.T, handler http.HandlerFunc) Target {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	remote, err := new(remotes).get(kubeconfig(fmt.Sprintf("server: %q, insecure-skip-tls-verify: true", server.URL), "token: t"))
	if err != nil {
		t.Fatal(err)
	}
	return Target{cluster: remote}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was followed") }))
	defer elsewhere.Close()
	target := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) })
	target.cluster.Mapper.(*impatientMapper).patience = time.Minute
	if _, err := target.Source(SecretKind, "shop"); err == nil || !strings.Contains(err.Error(), "redirect") {
		t.Errorf("got %v", err)
	}
}

func TestASilentClusterHoldsNoWorker(t *testing.T) {
	var asked atomic.Int32
	release := make(chan struct{})
	target := serve(t, func(http.ResponseWriter, *http.Request) {
		asked.Add(1)
		<-release
	})
	defer close(release)
	target.cluster.Mapper.(*impatientMapper).patience = 50 * time.Millisecond
	var workers sync.WaitGroup
	for range 20 {
		workers.Go(func() {
			if _, err := target.Source(SecretKind, "shop"); outcome.Reason(err) != outcome.Unreachable || !strings.Contains(err.Error(), "does not answer") {
				t.Errorf("got %v", err)
			}
		})
	}
	if workers.Wait(); asked.Load() > 1 {
		t.Errorf("%d requests, want one for all", asked.Load())
	}
}

func TestOnlyTheSameCredentialsShareACluster(t *testing.T) {
	var known remotes
	get := func(token string) any {
		remote, err := known.get(kubeconfig(`server: "https://127.0.0.1:1"`, "token: "+token))
		if err != nil {
			t.Fatal(err)
		}
		return remote
	}
	if first := get("a"); first != get("a") || first == get("b") {
		t.Error("clusters are not one for each kubeconfig")
	}
}
