//go:build e2e

package remote

import (
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// The addresses of two servers in this process, which pods can reach.
var (
	// guardedRegistry is the cluster's registry, but takes a push only with a login.
	guardedRegistry string
	// gitServer wants a login for the repositories below /private.
	gitServer string
)

func startServers() (err error) {
	registry := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: cluster.Registry})
	if guardedRegistry, err = serve(withLogin("/", registry)); err != nil {
		return err
	}
	gitServer, err = serve(withLogin("/private/", &cgi.Handler{
		Path: filepath.Join(ask("git", "--exec-path"), "git-http-backend"),
		Env:  []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Join(cluster.Scratch, "git")},
	}))
	return err
}

// serve listens on the address that this machine has in the cluster's network.
func serve(handler http.Handler) (string, error) {
	probe, err := net.Dial("tcp", cluster.Registry)
	if err != nil {
		return "", err
	}
	defer probe.Close()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: probe.LocalAddr().(*net.TCPAddr).IP})
	if err != nil {
		return "", err
	}
	go func() { _ = http.Serve(listener, handler) }()
	return listener.Addr().String(), nil
}

func withLogin(prefix string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if user, password, _ := req.BasicAuth(); strings.HasPrefix(req.URL.Path, prefix) && (user != imagetest.User || password != imagetest.Password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, req)
	})
}

// publish commits files to a branch of a new repository, and returns its URL and the commit.
func publish(t *testing.T, repository, branch string, files map[string]string) (url, commit string) {
	dir := filepath.Join(cluster.Scratch, "git", repository)
	buildtest.Write(t, dir, files)
	for _, args := range [][]string{{"init", "--initial-branch=" + branch}, {"add", "."}, {"commit", "--message=Add the function"}} {
		git := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		git.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args[0], err, output)
		}
	}
	return "http://" + gitServer + "/" + repository, ask("git", "-C", dir, "rev-parse", "HEAD")
}
