package lifecycle

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/progress"
)

func TestArchitecturesOfNodes(t *testing.T) {
	node := func(architecture, taint string) (n corev1.Node) {
		n.Status.NodeInfo.Architecture = architecture
		if key, effect, ok := strings.Cut(taint, ":"); ok {
			n.Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffect(effect)}}
		}
		return n
	}
	for want, nodes := range map[string][]corev1.Node{
		"amd64 arm64": {node("arm64", ""), node("amd64", ""), node("arm64", "")},
		"amd64":       {node("amd64", ""), node("arm64", "kubernetes.io/arch:NoSchedule"), node("s390x", "node-role.kubernetes.io/control-plane:NoSchedule")},
		"amd64 s390x": {node("amd64", "spot:PreferNoSchedule"), node("s390x", "node.kubernetes.io/unschedulable:NoSchedule"), node("arm64", "gpu:NoExecute")},
		"arm64":       {node("arm64", "CriticalAddonsOnly:NoSchedule")},
	} {
		if got := strings.Join(architecturesOf(nodes), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The test cluster has one architecture, which is the machine's, so a stand-in shows the others.
func TestClusterPlatforms(t *testing.T) {
	for want, status := range map[string]int{"[linux/arm64]": http.StatusOK, "[linux/s390x]": http.StatusForbidden} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			switch {
			case req.URL.Path == "/version":
				fmt.Fprint(w, `{"platform": "linux/s390x"}`)
			case status == http.StatusOK:
				fmt.Fprint(w, `{"apiVersion": "v1", "kind": "NodeList", "items": [{"status": {"nodeInfo": {"architecture": "arm64"}}}]}`)
			default:
				w.WriteHeader(status)
			}
		}))
		t.Cleanup(server.Close)
		var said strings.Builder
		options := DeployOptions{Progress: progress.Lines{Writer: &said}}
		options.Kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
		kubeconfig := fmt.Appendf(nil, "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", server.URL)
		if err := os.WriteFile(options.Kubeconfig, append([]byte("---\n"), kubeconfig...), 0o600); err != nil {
			t.Fatal(err)
		}
		platforms, err := options.clusterPlatforms(t.Context())
		if warned := strings.Contains(said.String(), "--platform"); fmt.Sprint(platforms) != want || err != nil || warned != (status != http.StatusOK) {
			t.Errorf("got %v, %v, %q; want %s", platforms, err, &said, want)
		}
	}
}
