//go:build e2e

// Package mcp tests the MCP server's tools on a real cluster, through the official Python SDK.
package mcp

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/internal/testkit/mcptest"
)

type args = mcptest.Args

var has, lacks = mcptest.Has, mcptest.Lacks

const secret = "correct-horse-battery"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func kubectl(t *testing.T, words ...string) string {
	t.Helper()
	output, err := e2e.Kubectl("", words...)
	check(t, err)
	return output
}

func TestAFunctionsLife(t *testing.T) {
	cluster, err := e2e.Connect()
	check(t, err)
	defer cluster.Close()
	program, err := cluster.Build(e2e.Module + "/cmd/fnpipe")
	check(t, err)
	namespace := "mcp-" + strings.ToLower(rand.Text()[:5])
	kubectl(t, "create", "namespace", namespace)
	defer kubectl(t, "delete", "namespace", namespace, "--wait=false")
	kubectl(t, "create", "secret", "generic", "words", "--from-literal=greeting="+secret, "--namespace", namespace)
	home := t.TempDir()
	server := mcptest.Server{Program: program, Dir: t.TempDir(), Flags: []string{"--allow-write"}, Env: []string{
		"XDG_CONFIG_HOME=" + home, "XDG_DATA_HOME=" + home, "DOCKER_CONFIG=" + home, "GOPROXY=off",
		"FNPIPE_INSECURE_REGISTRY=" + cluster.Registry, "FNPIPE_ENABLE_MCP_WRITE=",
	}}
	c, greeter := mcptest.Connect(t, server), args{"path": "greeter"}

	c.Call("create", args{"path": "greeter", "language": "go"})
	created, err := os.ReadFile(filepath.Join(server.Dir, "greeter/func.yaml"))
	check(t, err)
	buildtest.Write(t, server.Dir, map[string]string{
		"greeter/func.yaml": string(created) + "run: {envs: [{name: GREETING, value: '{{ secret:words:greeting }}'}]}\n",
		"greeter/noise.go":  "package function\nimport \"os\"\nfunc init() { println(\"starting with\", os.Getenv(\"GREETING\")) }\n",
	})
	deployed := c.Call("deploy", args{"path": "greeter", "registry": cluster.Registry + "/" + namespace, "namespace": namespace, "deployer": "raw"})
	has(t, deployed.Field("ready"), "true")
	has(t, deployed.Progress, "greeter")
	has(t, kubectl(t, "get", "deployment", "greeter", "--output=yaml", "--namespace", namespace), deployed.Field("image"))
	has(t, kubectl(t, "logs", "deployment/greeter", "--namespace", namespace), secret)
	reply := c.Call("invoke", args{"path": "greeter", "remote": true, "data": "ping"})
	has(t, reply.Field("body"), `{"greeting":"[redacted]","received":"ping"}`)
	inspect(t, c, namespace)

	t.Run("read-only", func(t *testing.T) { readOnly(t, cluster, server, namespace) })

	has(t, c.Call("delete", greeter).Field("namespace"), namespace)
	c.Fails("describe", greeter, "is not deployed")
	e2e.Eventually(t, func() error {
		if left := kubectl(t, "get", "deployments,services", "--output=name", "--namespace", namespace); left != "" {
			return fmt.Errorf("delete left %s", left)
		}
		return nil
	})
}

// inspect calls the tools that read a cluster.
func inspect(t *testing.T, c *mcptest.Client, namespace string) {
	has(t, c.Call("list", args{"namespace": namespace}).Field("functions", 0, "name"), "greeter")
	has(t, c.Call("describe", args{"path": "greeter"}).Field("ready"), "true")
	has(t, c.Call("logs", args{"name": "greeter", "namespace": namespace}).Field("logs"), "starting with [redacted]")
	has(t, c.Call("trace", args{"kind": "deployment", "name": "greeter", "namespace": namespace}).Field("conditions"), "Available")
	lacks(t, c.Call("trace", args{"kind": "secret", "name": "words", "namespace": namespace}), secret, "greeting")
}

func readOnly(t *testing.T, cluster *e2e.Cluster, server mcptest.Server, namespace string) {
	example := filepath.Join(e2e.Root(), "examples")
	check(t, os.CopyFS(filepath.Join(server.Dir, "shop"), os.DirFS(filepath.Join(example, "shop"))))
	check(t, os.CopyFS(filepath.Join(server.Dir, "api"), os.DirFS(filepath.Join(example, "composition"))))
	buildtest.Write(t, server.Dir, map[string]string{
		"shop_test.yaml": "{apiVersion: fnpipe.dev/v1alpha1, kind: Test, name: a, package: shop, expect: {cel: [size(resources) > 0]}}",
		"image/Kptfile":  "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: p}\npipeline: {mutators: [{image: '" + cluster.Registry + "/fn:v1'}]}\n",
	})
	objects := func() string {
		return kubectl(t, "get", "deployments,replicasets,pods,services,secrets,configmaps", "--namespace", namespace,
			"--output=custom-columns=KIND:.kind,NAME:.metadata.name,UID:.metadata.uid,GENERATION:.metadata.generation,DATA:.data,DELETED:.metadata.deletionTimestamp")
	}
	folderBefore, objectsBefore := mcptest.Snapshot(t, server.Dir), objects()

	server.Flags = []string{"--kubeconfig", watchedKubeconfig(t, cluster), "--runner", "cluster/" + namespace}
	c := mcptest.Connect(t, server)
	inspect(t, c, namespace)
	c.Call("functions", nil)
	c.Call("validate", args{"paths": []string{"api/xrs.yaml"}, "crds": []string{"api/xrd.yaml"}, "crdsFromCluster": true})
	has(t, c.Call("test", args{"paths": []string{"shop_test.yaml"}}).Field("passed"), "1")
	c.Call("plan", args{"package": "shop"})
	has(t, c.Call("render", args{"package": "shop"}).Field("diff"), "+++ b/")
	has(t, c.Call("eval", args{"package": "shop", "function": "set-labels", "configMap": args{"a": "b"}}).Field("diff"), "a: b")
	c.Call("compose", args{
		"xr": "api/xrs.yaml", "composition": "api/composition.yaml", "functions": "api/functions.yaml",
		"xrds": []string{"api/xrd.yaml"}, "required": []string{"api/environment.yaml"},
	})
	c.Fails("diff", args{"paths": []string{"api"}}, "EnvironmentConfig") // which this cluster does not have
	c.Fails("render", args{"package": "image"}, "--allow-write")
	for _, tool := range c.Tools() {
		if !c.Called[tool.Name] {
			t.Errorf("%s is offered, but was not tried", tool.Name)
		}
	}
	for _, tool := range []string{"invoke", "deploy", "delete"} {
		c.Fails(tool, args{"path": "greeter"}, "unknown tool")
	}
	c.Close()
	if diff := cmp.Diff(folderBefore, mcptest.Snapshot(t, server.Dir)) + cmp.Diff(objectsBefore, objects()); diff != "" {
		t.Error(diff)
	}
}

// watchedKubeconfig leads to the cluster through a proxy, at which any request but a plain read fails the test.
func watchedKubeconfig(t *testing.T, cluster *e2e.Cluster) string {
	target, err := url.Parse(cluster.Config.Host)
	check(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(cluster.Config)
	check(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodGet || req.Header.Get("Upgrade") != "" || strings.Contains(req.URL.Path, "/proxy") {
			t.Errorf("a read-only server sent %s %s", req.Method, req.URL)
		}
		forward.ServeHTTP(w, req)
	}))
	t.Cleanup(proxy.Close)
	dir := t.TempDir()
	buildtest.Write(t, dir, map[string]string{"config": fmt.Sprintf(`
current-context: watched
contexts: [{name: watched, context: {cluster: watched}}]
clusters: [{name: watched, cluster: {server: %q}}]`, proxy.URL)})
	return filepath.Join(dir, "config")
}
