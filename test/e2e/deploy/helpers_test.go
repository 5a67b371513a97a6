//go:build e2e

package deploy

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/lifecycle"
)

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func unique(stem string) string { return stem + "-" + strings.ToLower(rand.Text()[:5]) }

// space is a namespace.
type space struct {
	*testing.T
	name string
}

// newSpace makes one that enforces the restricted Pod Security level.
func newSpace(t *testing.T) space {
	s := space{t, unique(run)}
	s.create(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}", s.name))
	t.Cleanup(func() { s.kubectl("delete", "namespace", s.name, "--wait=false") })
	return s
}

func (s space) kubectl(args ...string) string {
	s.Helper()
	return e2e.Must(e2e.Kubectl("", append(args, "--namespace", s.name)...))(s)
}

func (s space) create(manifest string, args ...string) {
	s.Helper()
	e2e.Must(e2e.Kubectl("---\n"+manifest, append(args, "create", "--validate=false", "--filename=-", "--namespace", s.name)...))(s)
}

func (s space) field(object, path string) string {
	s.Helper()
	return s.kubectl("get", object, "--output=jsonpath="+path)
}

// function returns an HTTP function of testfn, with more fields of func.yaml.
func (s space) function(name, fields string) deploy.Function {
	s.Helper()
	f := deploy.Function{Spec: funcyaml.File{Name: name, Runtime: "go"}, Namespace: s.name, Image: httpImage}
	e2e.Check(s, yaml.UnmarshalStrict([]byte(fields), &f.Spec))
	return f
}

// call returns the variables that a deployed testfn has.
func (s space) call(name string) (given map[string]string) {
	s.Helper()
	target := e2e.Must(lifecycle.Locate(s.Context(), lifecycle.Place{Namespace: s.name}, name))(s)
	defer target.Close()
	if target.KRM != nil {
		list := &function.ResourceList{}
		e2e.Check(s, target.KRM.Process(s.Context(), list))
		var output struct {
			Items []struct{ Data map[string]string }
		}
		e2e.Check(s, yaml.Unmarshal(list.Marshal(), &output))
		return output.Items[0].Data
	}
	rsp, err := (&http.Client{Transport: target.Transport, Timeout: e2e.Patience}).Get(target.URL + "/hello")
	e2e.Check(s, err)
	defer rsp.Body.Close()
	e2e.Check(s, json.NewDecoder(rsp.Body).Decode(&given))
	return given
}

// cliEnv has settings of its own, and no package registry.
func cliEnv() []string {
	home := filepath.Join(shared.Scratch, "home")
	return append(os.Environ(), "XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home, "DOCKER_CONFIG="+home, "FNPIPE_INSECURE_REGISTRY="+shared.Registry,
		"GOPROXY=off", "npm_config_offline=true", "npm_config_cache="+filepath.Join(fetched, "npm"), "PIP_NO_INDEX=1", "PIP_FIND_LINKS="+filepath.Join(fetched, "wheels"))
}

// cli runs fnpipe in a folder.
func cli(t testing.TB, dir string, args ...string) (stdout, stderr string, err error) {
	var output, messages strings.Builder
	cmd := exec.CommandContext(t.Context(), fnpipe, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &messages
	cmd.Env = cliEnv()
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("fnpipe %s: %w\n%s", strings.Join(args, " "), err, &messages)
	}
	return output.String(), messages.String(), err
}

// says returns all that a command that must succeed has printed.
func says(t testing.TB, dir string, args ...string) string {
	t.Helper()
	stdout, stderr, err := cli(t, dir, args...)
	e2e.Check(t, err)
	return stdout + stderr
}

func refuses(t testing.TB, dir string, args ...string) error {
	_, _, err := cli(t, dir, args...)
	return err
}

func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		e2e.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}

// transcript is written by one goroutine while another reads it.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) has(part string, times int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if strings.Count(w.text.String(), part) != times {
		return fmt.Errorf("want %q %d times in:\n%s", part, times, &w.text)
	}
	return nil
}
