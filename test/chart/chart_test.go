// Package chart checks config/ as a Helm chart, and its alert rules, with the real tools.
package chart

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const config = "../../config"

func try(t *testing.T, tool string, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is not installed", tool)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(tool, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "KUBECONFIG="+filepath.Join(t.TempDir(), "none")), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %q: %w\n%s%s", tool, args, err, output, &stderr)
	}
	return string(output), err
}

func run(t *testing.T, tool string, args ...string) string {
	t.Helper()
	output, err := try(t, tool, args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// index returns the objects of a stream by KIND/NAMESPACE/NAME.
func index(t *testing.T, stream string) map[string]map[string]any {
	t.Helper()
	objects := map[string]map[string]any{}
	for document := range strings.SplitSeq(stream, "\n---\n") {
		var o map[string]any
		if err := yaml.Unmarshal([]byte(document), &o); err != nil {
			t.Fatal(err)
		}
		if metadata, ok := o["metadata"].(map[string]any); ok {
			namespace, _ := metadata["namespace"].(string)
			objects[fmt.Sprintf("%s/%s/%s", o["kind"], namespace, metadata["name"])] = o
		}
	}
	return objects
}

func TestThePackagedChartGivesWhatKustomizeDoes(t *testing.T) {
	dir := t.TempDir()
	run(t, "helm", "lint", "--strict", "--kube-version=1.30.0", config)
	run(t, "helm", "package", config, "--version=1.0.0", "--destination", dir)
	got := index(t, run(t, "helm", "template", "fnpipe", filepath.Join(dir, "fnpipe-1.0.0.tgz"), "--namespace=fnpipe-system", "--kube-version=1.30.0"))
	want := index(t, run(t, "kustomize", "build", config))
	delete(want, "Namespace//fnpipe-system")
	for id, o := range want {
		if kind := o["kind"]; kind == "Namespace" || kind == "CustomResourceDefinition" {
			metadata := o["metadata"].(map[string]any)
			if metadata["annotations"] == nil {
				metadata["annotations"] = map[string]any{}
			}
			metadata["annotations"].(map[string]any)["helm.sh/resource-policy"] = "keep"
		}
		if diff := cmp.Diff(o, got[id]); diff != "" {
			t.Errorf("%s (-kustomize +helm):\n%s", id, diff)
		}
		delete(got, id)
	}
	if len(got) > 0 || len(want) < 20 {
		t.Errorf("kustomize gives %d objects, and only helm gives these: %v", len(want), got)
	}
}

func TestValues(t *testing.T) {
	got := index(t, run(t, "helm", "template", "fnpipe", config, "--namespace=fnpipe-functions-admin", "--kube-version=1.30.0", "--values=testdata/values.yaml"))
	for id, parts := range map[string][]string{
		"Deployment/fnpipe-functions-admin/fnpipe-controller": {
			"image: registry.example.com/fnpipe/fnpipe-cluster:v2", "replicas: 3", "memory: 8Gi", "cpu: 100m", "- name: pull", "pool: platform",
			"- --namespace=fnpipe-functions-admin\n", "- --function-namespace=pods\n", "- --insecure-registry=mirror:5000\n", "- '--definition-selector=a: b'\n",
		},
		"Deployment/fnpipe-functions-admin/fnpipe-runner": {
			"wrapper-image: registry.example.com/fnpipe/fnpipe-wrapper:v2", "replicas: 0", "- --allow-registry=*\n", "- --pod-namespace=pods\n",
		},
		"ClusterRole//fnpipe-functions-admin-grants": {
			"aggregate-to: fnpipe-functions-admin-controller", "- apps/status\n  - apps/finalizers\n  verbs:\n  - update\n",
			"- deployments\n  verbs:\n  - get\n", "- \"\"\n  resources:\n  - configmaps\n  verbs:\n  - list\n  - watch\n",
		},
		"PrometheusRule/fnpipe-functions-admin/fnpipe": {"release: prometheus", "alert: FnpipeControllerDown", "{{ $labels.kind }}"},
		"ServiceMonitor/fnpipe-functions-admin/fnpipe": {"release: prometheus"},
		"CustomResourceDefinition//objects.fnpipe.dev": {"null"},
	} {
		text, err := yaml.Marshal(got[id])
		for _, part := range parts {
			if err != nil || !strings.Contains(string(text), part) {
				t.Errorf("%s lacks %q (%v):\n%s", id, part, err, text)
			}
		}
	}
	for value, want := range map[string]string{"grants.manged=x": "manged", "runner.replicas=two": "replicas", "functionNamespace=default": "must differ"} {
		_, err := try(t, "helm", "template", "fnpipe", config, "--kube-version=1.30.0", "--namespace=default", "--set", value)
		if _, said, _ := strings.Cut(fmt.Sprint(err), "\n"); !strings.Contains(said, want) {
			t.Errorf("--set %s: %v", value, err)
		}
	}
}
