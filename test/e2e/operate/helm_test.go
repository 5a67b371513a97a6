//go:build e2e

package operate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const values = `
image: {registry: %[1]q, tag: %[2]s}
registries: {allowed: [%[1]q], insecure: [%[1]q]}
grants:
  composites: [{apiGroups: [%[2]s.example.org], resources: [apps]}]
  managed: [{apiGroups: ["", apps], resources: [configmaps, deployments]}]
controller: {replicas: 1}
runner: {replicas: 1}
`

func (s *site) helm(args ...string) {
	s.Helper()
	e2e.Must(s.try("helm", append(args, "--namespace", s.System, "--wait", "--timeout", e2e.Patience.String())...))(s)
}

func TestHelmInstallsUpgradesAndUninstalls(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil && os.Getenv("CI") == "" {
		t.Skip("helm is not installed")
	}
	s := newSite(t, "helm")
	cluster, wrapper, err := s.Images()
	e2e.Check(t, err)
	// A node keeps the image that it first pulled for a tag, so this run needs one of its own.
	client := &registry.Client{PlainHTTP: []string{s.Registry}}
	for _, image := range []string{cluster, wrapper} {
		ref := e2e.Must(client.Reference(image))(t)
		found := e2e.Must(remote.Get(ref, client.Options(t.Context())...))(t)
		e2e.Check(t, remote.Tag(ref.Context().Tag(s.shop), found, client.Options(t.Context())...))
	}
	chart, file := filepath.Join(e2e.Root(), "config"), filepath.Join(t.TempDir(), "values.yaml")
	e2e.Check(t, os.WriteFile(file, fmt.Appendf(nil, values, s.Registry, s.shop), 0o600))
	// Other suites leave the CRDs.
	s.helm("install", "fnpipe", chart, "--values", file, "--create-namespace", "--take-ownership")
	s.populate()
	before := s.workloads()
	s.awaitMetrics(`leader_election_master_status\{name="fnpipe-controller"\} 1`, `fnpipe_xrs\{condition="Synced",kind="App.*",status="True"\} 2`)
	s.wantDeleteRefused()

	key := []string{"get", "secret/fnpipe-runner", "--namespace", s.System, "--output=jsonpath={.data}"}
	keyBefore := s.kubectl(key...)
	s.helm("upgrade", "fnpipe", chart, "--values", file, "--set=controller.resources.limits.memory=1500Mi")
	e2e.WantText(t, s.kubectl("get", "deployment/fnpipe-controller", "--namespace", s.System, "--output=yaml"), "memory: 1500Mi")
	s.wantSame("the runner's key", keyBefore, s.kubectl(key...))
	s.wantSame("the workloads", before, s.workloads())
	s.wantServed("two")
	before = s.workloads()

	s.helm("uninstall", "fnpipe")
	s.awaitNoPods()
	s.wantSame("the workloads", before, s.workloads())

	t.Log("a new release takes up what was kept, and logs what it deletes")
	s.helm("install", "fnpipe", chart, "--values", file, "--set=runner.replicas=0", "--set=controller.extraArgs={--leader-elect=false}")
	s.wantServed("three")
	s.kubectl("delete", "objects.fnpipe.dev/granted", "--namespace", s.shop)
	e2e.WantText(t, s.kubectl("logs", "deployment/fnpipe-controller", "--namespace", s.System), "deleted a resource", `"name":"granted"`, "the Object is being deleted")
	s.awaitMetrics(`fnpipe_object_deletions_total 1`)
}

// wantDeleteRefused deploys a function by hand, and has "fnpipe delete" try it with and without a user.
func (s *site) wantDeleteRefused() {
	const manifests = `
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata: {name: tidy, namespace: %s, labels: {function.knative.dev/name: tidy}, annotations: {function.knative.dev/deployer: runner}}
spec: {image: tidy, prefixes: [%q], protocol: composition, podExecutor: {}}
---
apiVersion: fnpipe.dev/v1alpha1
kind: Composition
metadata: {name: %s-tidy}
spec: {compositeTypeRef: {apiVersion: example.org/v1, kind: None}, pipeline: [{step: tidy, functionRef: {name: tidy}}]}`
	e2e.Must(e2e.Kubectl(fmt.Sprintf(manifests, s.Functions, s.Registry, s.shop), "apply", "--filename=-"))(s)
	_, err := s.try(fnpipe, "delete", "tidy", "--namespace", s.Functions)
	e2e.WantText(s, err, "tidy is used by the Composition "+s.shop+"-tidy")
	s.kubectl("delete", "fncomp/"+s.shop+"-tidy")
	e2e.WantText(s, e2e.Must(s.try(fnpipe, "delete", "tidy", "--namespace", s.Functions))(s), "deleted tidy")
}
