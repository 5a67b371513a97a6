//go:build e2e

// Package operate tests installing, upgrading and uninstalling, as docs/operating.md has them.
//
// The tests replace and delete the CRDs, so they run one at a time, and no other suite may run beside them.
package operate

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

var (
	shared *e2e.Cluster
	fnpipe string
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if shared, err = e2e.Connect(); err != nil {
		return err
	}
	defer shared.Close()
	if fnpipe, err = shared.Build(e2e.Module + "/cmd/fnpipe"); err != nil {
		return err
	}
	if m.Run() != 0 {
		return errors.New("some tests failed")
	}
	return nil
}

// site is one install, and a tenant's namespace. In its manifests, SHOP stands for that.
type site struct {
	*testing.T
	*e2e.Install
	shop string
}

var controllerOnly = map[string]int{"fnpipe-controller": 1, "fnpipe-runner": 0}

func newSite(t *testing.T, name string) *site {
	s := &site{T: t, Install: shared.Reserve(name)}
	s.shop = strings.TrimSuffix(s.System, "-system") + "-shop"
	s.kubectl("create", "namespace", s.shop)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.Report())
		}
		// With no controller to come, the finalizers must go by hand.
		e2e.Check(t, s.Remove())
		for _, kind := range []string{s.apps(), "objects.fnpipe.dev"} {
			names, _ := e2e.Kubectl("", "get", kind, "--namespace", s.shop, "--output=name") // The kind may be gone.
			s.discard(strings.Fields(names)...)
		}
		s.discard("fnxrd/"+s.apps(), "fncomp/"+s.shop, "fncpc/"+s.shop)
		_, _ = e2e.Kubectl("", "annotate", "--overwrite", "crd", s.apps(), "fnpipe.dev/release=true")
		s.kubectl("delete", "--wait=false", "--ignore-not-found", "crd/"+s.apps(), "namespace/"+s.shop)
		s.kubectl("apply", "--kustomize", filepath.Join(e2e.Root(), "config", "crd"))
	})
	return s
}

func (s *site) discard(names ...string) {
	for _, name := range names {
		_, _ = e2e.Kubectl("", "delete", name, "--namespace", s.shop, "--wait=false")
		_, _ = e2e.Kubectl("", "patch", name, "--namespace", s.shop, "--type=merge", `--patch={"metadata": {"finalizers": null}}`)
	}
}

func (s *site) apps() string { return "apps." + s.shop + ".example.org" }

func (s *site) kubectl(args ...string) string {
	s.Helper()
	return e2e.Must(e2e.Kubectl("", args...))(s)
}

// try runs a program, and returns all that it printed.
func (s *site) try(program string, args ...string) (string, error) {
	output, err := exec.CommandContext(s.Context(), program, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %q: %w\n%s", program, args, err, output)
	}
	return string(output), err
}

// file returns the path of a copy of a file in testdata, for this site.
func (s *site) file(name string) string {
	text, path := e2e.Must(os.ReadFile(filepath.Join("testdata", name)))(s), filepath.Join(s.TempDir(), name)
	e2e.Check(s, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), "SHOP", s.shop)), 0o600))
	return path
}

// grant gives the controller just what "fnpipe rbac" says.
func (s *site) grant() {
	role := e2e.Must(exec.Command(fnpipe, "rbac", "--offline", s.file("apis.yaml"), "--controller-namespace", s.System).Output())(s)
	e2e.Must(e2e.Kubectl(string(role), "apply", "--filename=-"))(s)
}

func (s *site) wait(args ...string) {
	s.Helper()
	s.kubectl(append([]string{"wait", "--namespace", s.shop, "--timeout", e2e.Patience.String()}, args...)...)
}

// populate makes the definition, XRs and Objects, and waits until they are ready.
func (s *site) populate(more ...string) {
	s.kubectl("apply", "--filename", s.file("apis.yaml"))
	s.wait("--for=condition=Established", "fnxrd/"+s.apps())
	for _, name := range append(more, "tenant.yaml") {
		s.kubectl("apply", "--filename", s.file(name))
	}
	s.wait("--for=condition=Ready", "--all", s.apps()+",observedobjectcollections.fnpipe.dev")
	s.wait("--for=condition=Ready", "--all", "objects.fnpipe.dev")
	s.wait("--for=condition=Available", "--all", "deployments")
}

// workloads lists what XRs and Objects have made, with each UID and version.
func (s *site) workloads() string {
	return s.kubectl("get", "configmaps,secrets,deployments", "--namespace", s.shop, "--no-headers",
		"--output=custom-columns=:.kind,:.metadata.name,:.metadata.uid,:.metadata.resourceVersion")
}

func (s *site) wantSame(what, before, after string) {
	s.Helper()
	if diff := cmp.Diff(before, after); diff != "" {
		s.Fatalf("%s changed:\n%s", what, diff)
	}
}

// wantServed changes an XR, and waits for its ConfigMap to follow.
func (s *site) wantServed(value string) {
	s.Helper()
	s.kubectl("patch", s.apps(), "first", "--namespace", s.shop, "--type=merge", `--patch={"spec": {"value": "`+value+`"}}`)
	s.wait("--for=jsonpath={.data.value}="+value, "configmap/first-settings")
}

// metrics returns what the controller's Service serves.
func (s *site) metrics() (string, error) {
	return e2e.Kubectl("", "get", "--raw", "/api/v1/namespaces/"+s.System+"/services/fnpipe-controller-metrics:metrics/proxy/metrics")
}

// awaitMetrics waits until the controller's metrics match each pattern.
func (s *site) awaitMetrics(patterns ...string) {
	s.Helper()
	e2e.Eventually(s, func() error {
		text, err := s.metrics()
		for _, pattern := range patterns {
			if err == nil && !regexp.MustCompile("(?m)^"+pattern+"$").MatchString(text) {
				err = fmt.Errorf("no metric matches %s", pattern)
			}
		}
		return err
	})
}

func (s *site) awaitNoPods() {
	s.kubectl("wait", "--for=delete", "pods", "--all", "--namespace", s.System, "--timeout", e2e.Patience.String())
}

// awaitProtection waits until the API server does, or does not, refuse to delete the install's namespace.
func (s *site) awaitProtection(want bool) {
	s.Helper()
	e2e.Eventually(s, func() error {
		_, err := e2e.Kubectl("", "delete", "namespace", s.System, "--dry-run=server")
		if refused := strings.Contains(fmt.Sprint(err), "docs/operating.md"); refused != want {
			return fmt.Errorf("want a refusal to be %t, and got: %v", want, err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}
