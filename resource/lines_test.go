package resource

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLinesFindsEachSpellingOfAPath(t *testing.T) {
	name := filepath.Join(t.TempDir(), "pod.yaml")
	const text = `# A pod.
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels:
    app: web
    app.kubernetes.io/name: web
spec:
  containers:
  - name: one
  - name: two
    image: two
`
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	found, err := ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	found[0].Root.Delete("spec")
	var lines Lines
	for path, want := range map[string]int{
		"": 2, "absent": 2, "metadata.labels.app": 7, "metadata.labels.app.kubernetes.io/name": 8, `metadata.labels["app.kubernetes.io/name"]`: 8,
		"spec.containers[1].image": 13, "spec.containers.1.image": 13, "/spec/containers/1/image": 13, "spec.containers[name=two].image": 13,
		"spec.containers[0].image": 11, "spec.containers[2]": 10, "spec.containers[-1]": 10, "kind.0.x": 3,
	} {
		if file, got := lines.Find(found[0], path); got != want || file != name {
			t.Errorf("%q is at %s:%d, not line %d", path, file, got, want)
		}
	}
}
