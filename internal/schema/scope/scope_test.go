package scope

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestKubernetesKinds holds the table to the markers from which client-go is
// generated, so a newer k8s.io/api names the kinds that must be added.
func TestKubernetesKinds(t *testing.T) {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/api").Output()
	if err != nil {
		t.Fatal(err)
	}
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "*", "*", "types*.go"))
	if err != nil {
		t.Fatal(err)
	}
	groupName := regexp.MustCompile(`GroupName = "(.*)"`)
	served := regexp.MustCompile(`(?ms)^// \+genclient\n(.*?)^type (\w+) struct`)
	checked := 0
	for _, file := range files {
		group := groupName.FindStringSubmatch(read(t, filepath.Join(filepath.Dir(file), "register.go")))[1]
		for _, kind := range served.FindAllStringSubmatch(read(t, file), -1) {
			want := Namespaced
			if strings.Contains(kind[1], "+genclient:nonNamespaced") {
				want = Cluster
			}
			if got := Of(group, kind[2]); got != want {
				t.Errorf("Of(%q, %q) = %v, want %v", group, kind[2], got, want)
			}
			checked++
		}
	}
	if checked < 100 {
		t.Errorf("found only %d kinds in k8s.io/api", checked)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestGroupDecides(t *testing.T) {
	for kind, want := range map[groupKind]Scope{
		{"gateway.networking.k8s.io", "Gateway"}:      Namespaced,
		{"gateway.networking.k8s.io", "GatewayClass"}: Cluster,
		{"networking.istio.io", "Gateway"}:            Unknown,
		{"example.org", "Namespace"}:                  Unknown,
	} {
		if got := Of(kind.group, kind.kind); got != want {
			t.Errorf("Of(%q, %q) = %v, want %v", kind.group, kind.kind, got, want)
		}
	}
}
