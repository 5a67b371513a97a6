//go:build e2e

package objects

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/app/xrtree"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// A plain CRD stands for the XR's, so that the test can give it references of every sort.
const (
	tracedCRD = `
spec:
  group: $NS.example.org
  scope: Namespaced
  names: {kind: Traced, plural: traceds, shortNames: [tr]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`
	tracedXRs = `
apiVersion: $NS.example.org/v1
kind: Traced
metadata: {name: outer}
spec:
  crossplane:
    resourceRefs:
    - {apiVersion: fnpipe.dev/v1alpha1, kind: Object, name: login, resourceName: secret}
    - {apiVersion: fnpipe.dev/v1alpha1, kind: ObservedObjectCollection, name: maps, resourceName: all}
    - {apiVersion: $NS.example.org/v1, kind: Traced, name: inner}
status:
  conditions:
  - {type: Synced, status: "True"}
  - {type: Ready, status: "False", reason: Creating, message: "Unready:\n\e[2Jinner"}
  - {type: Backed, status: "True"}
---
apiVersion: $NS.example.org/v1
kind: Traced
metadata: {name: inner}
spec:
  resourceRef: a text, here
  resourceRefs:
  - {apiVersion: v1, kind: ConfigMap, name: lost}
  - {apiVersion: $NS.example.org/v1, kind: Traced, name: inner}
`
	tracedTree = `NAME | RESOURCE | SYNCED | READY | STATUS
Traced/outer | - | True | False | Creating: Unready: ` + "\uFFFD" + `[2Jinner; Backed
├─ Object/login | secret | True | True
│ | └─ Secret/login | - | - | -
├─ ObservedObjectCollection/maps | all | True | True
│ | ├─ Object/maps-HASH | - | True | True
│ | │ | └─ ConfigMap/a | - | - | -
│ | └─ and 1 more
└─ Traced/inner | - | - | -
 | ├─ ConfigMap/lost | - | - | - | not found
 | └─ Traced/inner | - | - | -
`
)

func TestTrace(t *testing.T) {
	s := parallelSpace(t)
	crd := "CustomResourceDefinition/traceds." + s.name + ".example.org"
	s.apply(crd, tracedCRD)
	defer s.delete(crd)
	s.apply("Object/login", wrap(`{apiVersion: v1, kind: Secret, stringData: {password: hunter2}}`, "secretData: Reveal"))
	s.apply("ConfigMap/a", isChosen)
	s.apply("ConfigMap/b", isChosen)
	s.apply(collectionKind+"/maps", "spec: {"+chosen+"}")
	e2e.Eventually(t, func() error {
		_, err := e2e.Kubectl(strings.ReplaceAll(tracedXRs, "$NS", s.name), "apply", "--namespace", s.name, "--filename=-")
		return err
	})
	s.expect("Object/login", "Ready", "True*")
	s.expect(collectionKind+"/maps", "Ready", "True*")
	fnpipe, err := admin.Build(e2e.Module + "/cmd/fnpipe")
	s.must(err)
	trace := func(args ...string) (string, error) {
		output, err := exec.Command(fnpipe, append([]string{"trace", "-n", s.name}, args...)...).CombinedOutput()
		return string(output), err
	}

	tree, err := trace("tr."+s.name+".example.org/outer", "--max-members=1")
	tree = regexp.MustCompile(`maps-[0-9a-f]{16}`).ReplaceAllString(regexp.MustCompile(`  +`).ReplaceAllString(tree, " | "), "maps-HASH")
	if err != nil || tree != tracedTree {
		t.Errorf("%v; got:\n%s\nwant:\n%s", err, tree, tracedTree)
	}

	text, err := trace("ObservedObjectCollection", "maps", "-o", "json")
	var root xrtree.Node
	if err != nil || json.Unmarshal([]byte(text), &root) != nil || len(root.Children) != 2 || root.Children[1].Children[0].Name != "b" {
		t.Errorf("%v; got:\n%s", err, text)
	}
	if text, err := trace("fnobj/login", "-o", "json"); err != nil || strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVyMg") {
		t.Errorf("%v; got:\n%s", err, text)
	}
	for subject, want := range map[string]string{
		"object/nothing":          `"nothing" not found in namespace ` + s.name,
		"nonsense.fnpipe.dev/one": `the cluster has no kind "nonsense.fnpipe.dev"`,
		"outer":                   `"outer" is not KIND/NAME`,
	} {
		if text, err := trace(subject); err == nil || !strings.Contains(text, want) {
			t.Errorf("trace %s: %v; got %q, want %q", subject, err, text, want)
		}
	}
}
