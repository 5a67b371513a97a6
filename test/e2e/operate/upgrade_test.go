//go:build e2e

package operate

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// buildRelease returns the release's source tree, and its image of fnpipe-cluster.
func buildRelease(t *testing.T) (tree, image string) {
	release := strings.TrimSpace(string(e2e.Must(os.ReadFile("release.txt"))(t)))
	tree = t.TempDir()
	archive, program := filepath.Join(t.TempDir(), "source.tar"), filepath.Join(t.TempDir(), "fnpipe-cluster")
	if err := exec.Command("git", "cat-file", "-e", release).Run(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("this checkout lacks the commit %s", release)
	}
	for _, args := range [][]string{
		{"git", "-C", e2e.Root(), "archive", "--output", archive, release},
		{"tar", "-C", tree, "-xf", archive},
		{"env", "CGO_ENABLED=0", "go", "-C", tree, "build", "-trimpath", "-ldflags=-s -w", "-o", program, "./cmd/fnpipe-cluster"},
	} {
		if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", args, err, output)
		}
	}
	return tree, e2e.Must(shared.Push("fnpipe-cluster:release", program))(t)
}

// stored returns the spec of each object of fnpipe's that the site has, by its UID.
func (s *site) stored() map[string]map[string]any {
	var list struct {
		Items []struct {
			Metadata struct{ Name, Namespace, UID string }
			Spec     map[string]any
		}
	}
	kinds := s.apps() + ",fnxrd,fncomp,fncpc,objects.fnpipe.dev,observedobjectcollections.fnpipe.dev"
	e2e.Check(s, json.Unmarshal([]byte(s.kubectl("get", kinds, "--namespace", s.shop, "--output=json")), &list))
	specs := map[string]map[string]any{}
	for _, o := range list.Items {
		if strings.Contains(o.Metadata.Namespace+o.Metadata.Name, s.shop) {
			specs[o.Metadata.Name+" "+o.Metadata.UID] = o.Spec
		}
	}
	return specs
}

// within returns a value without the fields that an earlier one did not have.
func within(earlier, value any) any {
	old, wasObject := earlier.(map[string]any)
	fields, isObject := value.(map[string]any)
	if !wasObject || !isObject {
		return value
	}
	kept := map[string]any{}
	for key := range old {
		kept[key] = within(old[key], fields[key])
	}
	return kept
}

func TestAnUpgradeFromTheReleaseChangesNoResource(t *testing.T) {
	tree, image := buildRelease(t)
	s := newSite(t, "upgrade")
	e2e.Check(t, s.Deploy(e2e.Options{Replicas: controllerOnly, Tree: tree, Image: image}))
	s.grant()
	s.populate("unmarked.yaml")
	composedObjects := func() string {
		return s.kubectl("get", "objects.fnpipe.dev", "first-web", "second-web", "--namespace", s.shop, "--output=jsonpath={.items[*].metadata.resourceVersion}")
	}
	s.wait("--for=jsonpath={.status.atProvider.manifest.status.conditions[1].reason}=NewReplicaSetAvailable", "objects.fnpipe.dev/first-web", "objects.fnpipe.dev/second-web")
	before, specs := s.workloads()+composedObjects(), s.stored()

	e2e.Check(t, s.Deploy(e2e.Options{Replicas: controllerOnly}))
	// Each has had a pass of the new controller once an XR has a revision, and no queue has work.
	// "kubectl wait" could be watching by the old CRD, which prunes the field.
	e2e.Eventually(t, func() error {
		if names := s.kubectl("get", s.apps(), "--namespace", s.shop, "--output=jsonpath={.items[*].status.fnpipe.revision}"); len(strings.Fields(names)) != 2 {
			return fmt.Errorf("the XRs have run the revisions %q", names)
		}
		return nil
	})
	s.awaitMetrics(`controller_runtime_reconcile_total\{controller="object",result="success"\} \d\d+`,
		`workqueue_depth\{controller="object",.*\} 0`, `controller_runtime_active_workers\{controller="object"\} 0`, `fnpipe_xrs\{condition="Synced",kind="App.*",status="True"\} 2`)
	s.wantSame("what was composed", before, s.workloads()+composedObjects())
	for _, condition := range []string{"Synced", "Ready"} {
		s.wait("--for=condition="+condition, "--all", s.apps()+",objects.fnpipe.dev,observedobjectcollections.fnpipe.dev")
	}
	after := s.stored()
	for id, spec := range specs {
		if diff := cmp.Diff(any(spec), within(spec, after[id])); diff != "" {
			t.Errorf("%s did not open whole:\n%s", id, diff)
		}
	}
	if len(specs) != 15 {
		t.Errorf("compared %d objects, want 15", len(specs))
	}
	s.wantSame("the owners of the XRs' CRD", "", s.kubectl("get", "crd", s.apps(), "--output=jsonpath={.metadata.ownerReferences}"))

	t.Log("each keeps its resource")
	s.wantServed("two")
	for _, name := range []string{"adopted", "patched", "orphaning"} {
		s.kubectl("patch", "objects.fnpipe.dev", name, "--namespace", s.shop, "--type=merge", `--patch={"spec": {"forProvider": {"manifest": {"data": {"value": "two"}}}}}`)
		s.wait("--for=jsonpath={.data.value}=two", "configmap/"+name)
	}
	s.kubectl("delete", "--namespace", s.shop, "objects.fnpipe.dev/doomed", "objects.fnpipe.dev/adopted", s.apps()+"/second")
	s.wait("--for=delete", "configmap/doomed", "configmap/adopted", "deployment/second-web")
}
