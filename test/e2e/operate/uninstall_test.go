//go:build e2e

package operate

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// noLease saves the wait for a lease that a removed controller could not give up.
const noLease = `- target: {kind: Deployment, name: fnpipe-controller}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --leader-elect=false}
`

func TestNoWayOfUninstallingDeletesAWorkload(t *testing.T) {
	s, options := newSite(t, "uninstall"), e2e.Options{Replicas: controllerOnly, Patches: noLease}
	e2e.Check(t, s.Deploy(options))
	s.grant()
	s.populate()
	s.awaitProtection(true)
	before := s.workloads()
	uninstall := func() error {
		_, err := e2e.Kubectl(s.Manifest, "delete", "--filename=-", "--ignore-not-found", "--timeout", e2e.Patience.String())
		return err
	}

	t.Log("kubectl delete -k config/ removes the programs, and says what it keeps")
	e2e.WantText(t, uninstall(), `"objects.fnpipe.dev" is forbidden`, "it is kept", "docs/operating.md#uninstall")
	s.awaitNoPods()
	for _, doomed := range []string{"crd/compositeresourcedefinitions.fnpipe.dev", "crd/compositions.fnpipe.dev", "crd/" + s.apps(), "namespace/" + s.Functions} {
		_, err := e2e.Kubectl("", "delete", doomed, "--wait=false")
		e2e.WantText(t, err, "it is kept")
	}
	s.wantSame("the workloads", before, s.workloads())

	t.Log("a new install resumes")
	e2e.Check(t, s.Deploy(options))
	s.wantServed("two")
	before = withoutVersions(s.workloads())

	t.Log("CRDs that are released go, though the controller is away when they are deleted")
	s.kubectl("scale", "deployment/fnpipe-controller", "--namespace", s.System, "--replicas=0")
	s.awaitNoPods()
	released := []string{"crd/objects.fnpipe.dev", "crd/compositeresourcedefinitions.fnpipe.dev"}
	s.kubectl("annotate", released[0], released[1], "fnpipe.dev/release=true")
	s.kubectl("delete", "--wait=false", released[0], released[1])
	s.wait("--for=jsonpath={.metadata.deletionTimestamp}", "objects.fnpipe.dev/granted", "fnxrd/"+s.apps())
	s.kubectl("scale", "deployment/fnpipe-controller", "--namespace", s.System, "--replicas=1")
	s.wait("--for=delete", released[0], released[1])
	s.wantSame("the workloads", before, withoutVersions(s.workloads()))
	e2e.Eventually(t, func() error {
		if log, _ := e2e.Kubectl("", "logs", "deployment/fnpipe-controller", "--namespace", s.System); !strings.Contains(log, "is gone or being deleted") {
			return fmt.Errorf("the controller does not say that a CRD is gone:\n%s", log)
		}
		return nil
	})
	e2e.WantText(t, s.Available(), "fnpipe-controller has 0 of 1 replicas ready")

	t.Log("and then all the rest goes")
	s.awaitProtection(false)
	e2e.Check(t, uninstall())
	s.kubectl("delete", s.apps(), "--all", "--all-namespaces", "--cascade=orphan", "--timeout", e2e.Patience.String())
	s.kubectl("delete", "crd", s.apps())
	s.wantSame("the workloads", before, withoutVersions(s.workloads()))
}

// withoutVersions is for resources that lose an owner, which is a write.
func withoutVersions(workloads string) string {
	return regexp.MustCompile(`(?m) +\d+$`).ReplaceAllString(workloads, "")
}
