//go:build unix

package mcp

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/internal/testkit/mcptest"
)

func composing(more args) args {
	given := args{"xr": "api/xrs", "composition": "api/composition.yaml", "credentials": []string{"api/credentials.yaml"}}
	maps.Copy(given, more)
	return given
}

func TestReadOnlyChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.Env = append(w.Env, "PATH="+w.path("bin")+":"+os.Getenv("PATH"), "KRM_FN_RUNTIME=docker")
	w.write("served/shop/.fnpipe-write/left-by-a-killed-run", "")
	w.write("config/fnpipe/functions/own.yaml", `
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata: {name: own}
spec:
  image: own
  binaryExecutor: {tags: [v1.0.0], path: $ROOT/bin/noticed}`)
	const test = "{apiVersion: fnpipe.dev/v1alpha1, kind: Test, name: a, package: %s, expect: {idempotent: true}}"
	w.write("served/tests/good_test.yaml", fmt.Sprintf(test, "../shop"))
	w.write("served/tests/out_test.yaml", fmt.Sprintf(test, "../../outside"))
	execStep, onPath, own := w.pipeline("exec", "exec: noticed"), w.pipeline("path", "function: noticed"), w.pipeline("own", "function: own")
	image := w.pipeline("image", "image: 127.0.0.1:1/fn:v1")
	onPath["executors"], image["executors"] = []string{"binary"}, []string{"container"}
	before := mcptest.Snapshot(t, w.Dir)

	c := w.connect()
	rendered := c.Call("render", args{"package": "shop"})
	has(t, rendered.Field("diff"), "+++ b/web.yaml", "+    team: payments")
	has(t, rendered.Field("written"), "false")
	has(t, c.Call("eval", args{"package": "shop", "function": "set-labels", "configMap": args{"a": "b"}}).Field("diff"), "a: b")
	c.Fails("eval", args{"package": "shop", "function": "own"}, "--allow-write")
	has(t, c.Call("plan", args{"package": "shop"}).Field("steps", 0, "executor"), "builtin")
	has(t, c.Call("compose", composing(nil)).Field("composites", 0, "output"), "kind: ConfigMap")
	has(t, c.Fails("validate", args{"paths": []string{"shop"}}, "would refuse").Field("findings", 0, "file"), "shop/web.yaml")
	has(t, c.Call("validate", args{"paths": []string{"api/xrs"}, "ignoreMissingSchemas": true}).Field("checked"), "0")
	has(t, c.Call("functions", nil), "own", "set-labels")
	has(t, c.Call("test", args{"paths": []string{"tests/good_test.yaml"}}).Field("passed"), "1")
	c.Fails("test", args{"paths": []string{"tests/out_test.yaml"}}, "the folder that the server was started in")
	c.Fails("test", args{"update": true}, "--allow-write")
	c.Fails("render", execStep, "--allow-exec")
	c.Fails("render", onPath, "--allow-exec")
	c.Fails("render", image, "--allow-write")
	c.Fails("plan", image, "--allow-write")
	has(t, c.Call("plan", own).Field("steps", 0, "executor"), "binary")
	c.Fails("render", own, "--allow-write")
	c.Fails("render", args{"package": "exec", "allowExec": true}, "allowExec")
	c.Fails("trace", args{"kind": "Database", "name": "orders"}, "kubeconfig")
	c.Fails("diff", args{"paths": []string{"api/composition.yaml"}}, "kubeconfig")
	c.Fails("diff", args{"paths": []string{"api/composition.yaml", ".."}}, "outside")
	c.Fails("list", nil, "kubeconfig")
	c.Fails("describe", args{"path": "hello"}, "kubeconfig")
	c.Fails("logs", args{"path": "hello"}, "kubeconfig")
	for _, tool := range c.Tools() {
		if !c.Called[tool.Name] || !tool.Annotations.ReadOnlyHint || tool.Annotations.DestructiveHint {
			t.Errorf("%s is offered, but was not tried or is not marked read-only", tool.Name)
		}
	}
	for _, tool := range []string{"install", "lock", "config", "create", "build", "run", "stop", "invoke", "deploy", "delete"} {
		c.Fails(tool, args{"path": "hello"}, "unknown tool")
	}
	c.Close()
	if diff := cmp.Diff(before, mcptest.Snapshot(t, w.Dir)); diff != "" || w.exists("ran") {
		t.Errorf("a program ran (%t), or the folder changed:\n%s", w.exists("ran"), diff)
	}

	// The same calls do leave their mark once the user allows them.
	w.Flags, w.Env = []string{"--allow-exec"}, append(w.Env, "FNPIPE_ENABLE_MCP_WRITE=true")
	c = w.connect()
	for _, given := range []args{execStep, onPath, image} {
		c.Try("render", given, 0)
		check(t, os.Remove(w.path("ran")))
	}
	if c.Call("render", args{"package": "shop"}); w.exists("served/shop/.fnpipe-write") {
		t.Error("a render that writes did not clear the staging folder")
	}
}

func TestReadOnlyRunsImagesInTheSandbox(t *testing.T) {
	w := newWorld(t)
	registry := imagetest.NewRegistry(false)
	defer registry.Close()
	check(t, registry.LogIn(w.root))
	tools, err := imagetest.Tools("sed")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	check(t, err)
	registry.Push(imagetest.Extend(tools, func(c *v1.Config) { c.Entrypoint = []string{"sed", "s/name: settings/name: sandboxed/"} }), "rename:v1")
	given := w.pipeline("image", "image: "+registry.Host+"/rename:v1")
	w.Flags = []string{"--insecure-registry", registry.Host}
	if output, err := w.Command("plan", "image", "--executor=sandbox", "--insecure-registry", registry.Host).CombinedOutput(); err != nil && os.Getenv("CI") == "" {
		t.Skipf("there is no sandbox: %s", output)
	}
	before := mcptest.Snapshot(t, w.Dir)

	rendered := w.connect().Call("render", given)
	has(t, rendered.Field("diff"), "+  name: sandboxed")
	has(t, rendered.Field("log"), "pulling")
	w.Env = append(w.Env, "XDG_CACHE_HOME="+w.path("served/.cache"))
	w.connect().Fails("render", given, "inside the folder")
	if diff := cmp.Diff(before, mcptest.Snapshot(t, w.Dir)); diff != "" {
		t.Error(diff)
	}
}

func TestToolsAgreeWithCommands(t *testing.T) {
	w := newWorld(t)
	w.Legacy = true
	c := w.connect()
	if diff := cmp.Diff(w.prints("render", "shop", "--diff"), c.Call("render", args{"package": "shop"}).Field("diff")); diff != "" {
		t.Error(diff)
	}
	for command, result := range map[string]mcptest.Result{
		"functions":                         c.Call("functions", nil),
		"plan shop":                         c.Call("plan", args{"package": "shop"}),
		"plan api/xrs api/composition.yaml": c.Call("plan", args{"composition": "api/composition.yaml"}),
	} {
		var want map[string]any
		check(t, json.Unmarshal([]byte(w.prints(strings.Fields(command+" -o json")...)), &want))
		if diff := cmp.Diff(want, result.StructuredContent); diff != "" {
			t.Errorf("%s: %s", command, diff)
		}
	}
	want := w.prints("compose", "api/xrs", "api/composition.yaml", "--function-credentials=api/credentials.yaml", "--context-values=region=eu", "-r")
	want = strings.NewReplacer("NDcxMQ==", "'***'", "cloud-access-key", "[redacted]").Replace(want)
	got := c.Call("compose", composing(args{"context": args{"region": "eu"}, "includeResults": true})).Field("composites", 0, "output")
	if diff := cmp.Diff(want, strings.ReplaceAll(got, `"***"`, "'***'")); diff != "" {
		t.Error(diff)
	}
}

func TestComposeValidatesAndSettles(t *testing.T) {
	c := newWorld(t).connect()
	c.Fails("compose", composing(args{"context": args{"region": 1}}), "data[region]: Invalid value: must be a string")
	has(t, c.Call("compose", composing(args{"context": args{"region": 1}, "validate": "warn"})).Field("composites", 0, "warnings", 0), "would refuse")
	c.Fails("compose", composing(args{"settle": true}), "no step marks it ready")
	c.Fails("compose", composing(args{"graph": true}), "need settle")
}

func TestComposeInAProject(t *testing.T) {
	const project = "{apiVersion: dev.crossplane.io/v1alpha1, kind: Project, spec: {repository: example.com/acme/p}}"
	w := newWorld(t)
	w.write("crossplane-project.yaml", project)
	w.write("served/p/crossplane-project.yaml", project)
	w.write("served/p/xr.yaml", "{apiVersion: acme.example/v1, kind: App, metadata: {name: a}}")
	w.write("served/p/apis/app.yaml", `{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: app},
  spec: {compositeTypeRef: {apiVersion: acme.example/v1, kind: App}, pipeline: [{step: own, functionRef: {name: acme-pown}}]}}`)
	w.write("served/p/functions/own/a.gotmpl", "apiVersion: acme.example/v1\nkind: App\nstatus: {from: folder}")
	c := w.connect()
	has(t, c.Call("compose", args{"xr": "p/xr.yaml", "composition": "p/apis"}).Field("composites", 0, "output"), "from: folder")
	has(t, c.Call("plan", args{"composition": "p/apis"}).Field("steps", 0, "version"), "v0.12.0")
	c.Fails("plan", args{"composition": "p/apis", "project": "../crossplane-project.yaml"}, "outside")
	c.Fails("compose", args{"xr": "p/xr.yaml", "composition": "p/apis", "templateDirs": args{"/templates": ".."}}, "outside")
}

func TestSecretsAreRedacted(t *testing.T) {
	w := newWorld(t)
	w.write("served/vault/script.yaml", `
apiVersion: fn.kpt.dev/v1alpha1
kind: StarlarkRun
metadata: {name: tell}
source: |
  fail([r["stringData"]["password"] for r in ctx.resource_list["items"] if r["kind"] == "Secret"])`)
	secret := w.read("served/vault/secret.yaml")
	windows := "\ufeff" + strings.NewReplacer("database", "windows", "\n", "\r\n").Replace(secret)
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(strings.Replace(windows, "windows", "wide", 1))))
	check(t, err)
	w.write("served/vault/windows.yaml", windows)
	w.write("served/vault/wide.yaml", string(wide))
	c := w.connect()
	rendered := c.Call("render", args{"package": "vault"})
	has(t, rendered.Field("diff"), "name: windows", "name: wide")
	has(t, rendered.Field("diff"), "-  password: ", "+  password: ", "   pin: ", "copy: [redacted]", "# kpt-set: ${password}")
	lacks(t, rendered, "hunter", "4711", "c2VzYW1l", "sesame")

	w.write("served/vault/Kptfile", w.read("served/vault/Kptfile")+"  validators:\n  - {function: starlark, configPath: script.yaml}\n")
	lacks(t, c.Fails("render", args{"package": "vault"}, "[redacted]"), "hunter")

	composed := c.Call("compose", composing(args{"observed": []string{"api/observed.yaml"}, "diff": true}))
	has(t, composed.Field("composites", 0, "output"), "-  pin: ", "+  pin: ", "key: [redacted]")
	lacks(t, composed, "NDcxMQ", "MDgxNQ", "cloud-access-key")
}

func TestLongOutputIsCut(t *testing.T) {
	w := newWorld(t)
	for i := range 1000 {
		w.write(fmt.Sprintf("served/shop/map-%03d.yaml", i), fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-%d\n", i))
	}
	c := w.connect()
	rendered := c.Call("render", args{"package": "shop"})
	has(t, rendered.Field("cut"), "diff: the last", "of 1002 items")
	if size := len(rendered.Content[0].Text); size > 64<<10 || size < 16<<10 {
		t.Errorf("the result has %d bytes", size)
	}
	part := c.Call("render", args{"package": "shop", "diffOf": "map-999"}).Field("diff")
	has(t, part, "name: map-999")
	lacks(t, part, "map-000", "cut")
}

func TestResources(t *testing.T) {
	c := newWorld(t).connect()
	var listed struct{ Resources []struct{ URI, Title string } }
	c.Ask("list_resources", nil, &listed)
	texts := map[string]string{}
	for _, r := range listed.Resources {
		var read struct{ Contents []struct{ Text string } }
		if c.Ask("read_resource", args{"uri": r.URI}, &read); len(read.Contents) != 1 || r.Title == "" {
			t.Fatalf("%+v has %d contents", r, len(read.Contents))
		}
		texts[r.URI] = read.Contents[0].Text
	}
	has(t, texts["fnpipe://templates"], `"language":"go","name":"krm"`)
	has(t, texts["fnpipe://schemas/kptfile.schema.json"], "mutators")
	has(t, texts["fnpipe://manual/render.md"], "fnpipe render")
}
