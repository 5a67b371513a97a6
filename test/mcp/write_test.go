//go:build unix

package mcp

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/executor/sandbox"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/internal/testkit/mcptest"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw that %s", what)
		}
	}
}

func isListening(url string) bool {
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	return err == nil && conn.Close() == nil
}

func TestCreateBuildAndInvoke(t *testing.T) {
	registry := imagetest.NewRegistry(false)
	t.Cleanup(registry.Close)
	w := newWorld(t, "--allow-write", "--insecure-registry", registry.Host)
	check(t, registry.LogIn(w.root))
	w.Env = append(w.Env, "SALUTE=from-the-environment")
	c, greeter := w.connect(), args{"path": "greeter"}

	has(t, c.Call("create", args{"path": "greeter", "language": "go"}).Field("files"), "function.go")
	w.write("served/greeter/func.yaml", w.read("served/greeter/func.yaml")+"run: {envs: [{name: GREETING, value: '{{ env:SALUTE }}'}]}\n")
	w.write("served/greeter/noise.go", "package function\nimport (\"fmt\"; \"os\")\nfunc init() { fmt.Println(\"on stdout:\", os.Getenv(\"GREETING\")) }\n")
	built := c.Call("build", args{"path": "greeter", "registry": registry.Host, "push": true})
	has(t, built.Field("pushed"), registry.Host+"/greeter@sha256:")
	has(t, w.prints("build", "-p", "greeter"), built.Field("digest"))
	if len(built.Progress) == 0 {
		t.Error("the build told of no progress")
	}

	c.Fails("invoke", greeter, "the tool run")
	first := c.Call("run", greeter).Field("url")
	reply := c.Call("invoke", args{"path": "greeter", "data": "ping"})
	has(t, reply.Field("body"), `{"greeting":"[redacted]","received":"ping"}`)
	has(t, reply.Field("status"), "200")
	has(t, c.Call("invoke", args{"path": "greeter", "urlPath": "/health/liveness", "method": "GET"}).Field("body"), "ALIVE")
	c.Fails("invoke", args{"path": "greeter", "headers": args{"host": "other"}}, "Host")
	c.Fails("invoke", args{"path": "greeter", "target": first}, "target")
	has(t, c.Call("logs", args{"path": "greeter", "local": true}).Field("logs"), "on stdout: [redacted]")

	w.write("served/greeter/function.go", strings.Replace(w.read("served/greeter/function.go"), `"received"`, `"heard"`, 1))
	reply = c.Call("invoke", args{"path": "greeter", "data": "ping"})
	has(t, reply.Field("body"), `"heard":"ping"`)
	has(t, reply.Field("log"), "greeter has changed since it was started")

	second := c.Call("run", greeter).Field("url")
	if first != second && isListening(first) || !isListening(second) {
		t.Error("a second run did not replace the first")
	}
	has(t, c.Call("stop", greeter).Field("logs"), "on stdout: [redacted]")
	if isListening(second) {
		t.Error("stop left the function running")
	}
	c.Fails("stop", greeter, "has not started")

	last := c.Call("run", greeter).Field("url")
	c.Close()
	// Only a server that stops the function itself removes its record.
	if records, err := os.ReadDir(w.path("served/greeter/.func/instances")); err != nil || len(records) > 0 || isListening(last) {
		t.Errorf("the server left its function, or %d records: %v", len(records), err)
	}
}

func TestAStepsFolderIsAProjectOfTheServers(t *testing.T) {
	w := newWorld(t, "--allow-write", "--allow-exec")
	w.Env = append(w.Env, "SALUTE=from-the-environment")
	for _, dir := range []string{"served/echo", "outside/echo"} {
		w.write(dir+"/func.yaml", "{specVersion: 0.36.0, name: echo, runtime: go, invoke: krm, run: {envs: [{name: WORD, value: '{{ env:SALUTE }}'}]}}")
		w.write(dir+"/go.mod", "module echo\n")
		w.write(dir+"/main.go", `package main; import ("io"; "os"); func main() { println("word:", os.Getenv("WORD")); io.Copy(os.Stdout, os.Stdin) }`)
	}
	const kptfile = "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: p}, pipeline: {mutators: [{function: PATH}]}}"
	w.write("served/near/Kptfile", strings.Replace(kptfile, "PATH", "../echo", 1))
	w.write("served/far/Kptfile", strings.Replace(kptfile, "PATH", "../../outside/echo", 1))
	c := w.connect()
	has(t, c.Call("render", args{"package": "near"}).Field("steps", 0, "stderr"), "word: [redacted]")
	has(t, c.Call("eval", args{"package": "far", "function": "./echo"}).Field("steps", 0, "stderr"), "word: [redacted]")
	c.Fails("render", args{"package": "far"}, "the folder that the server was started in")
	if _, err := sandbox.Available(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	confined := c.Call("render", args{"package": "near", "executors": []string{"sandbox"}})
	has(t, confined.Field("steps", 0, "executor"), "sandbox")
	has(t, confined.Field("steps", 0, "stderr"), "word: [redacted]")
}

func TestRenderWritesAndInstalls(t *testing.T) {
	w := newWorld(t, "--allow-write")
	c := w.connect()
	before := mcptest.Snapshot(t, w.Dir)
	preview := c.Call("render", args{"package": "vault", "dryRun": true})
	if diff := cmp.Diff(before, mcptest.Snapshot(t, w.Dir)); diff != "" {
		t.Error(diff)
	}
	rendered := c.Call("render", args{"package": "vault"})
	has(t, rendered.Field("written"), "true")
	has(t, rendered.Field("diff"), preview.Field("diff"))
	has(t, w.read("served/vault/secret.yaml"), "password: new-hunter-2", `pin: "4711"`)
	c.Fails("render", w.pipeline("exec", "exec: $ROOT/bin/noticed"), "--allow-exec")

	has(t, c.Call("install", args{"source": "./echo", "name": "mirror", "protocol": "krm"}).Field("installed", "function"), "mirror")
	has(t, c.Call("render", w.pipeline("own", "function: mirror")).Field("steps", 0, "executor"), "binary")
	has(t, c.Call("install", args{"package": "own"}).Field("ready"), "1")
	has(t, c.Call("create", args{"path": "new", "language": "go", "template": "tiny", "repository": "templates"}).Field("files"), "function.go")

	w.write("served/echo/func.yaml", "specVersion: 0.36.0\nname: echo\nruntime: go\ninvoke: krm\n")
	echoed := c.Call("invoke", args{"path": "echo", "package": "vault"})
	has(t, echoed.Field("body"), "kind: ResourceList", "name: database")
	lacks(t, echoed, "hunter", "4711", "sesame")

	readOnly := ""
	for _, tool := range c.Tools() {
		if tool.Annotations.ReadOnlyHint {
			readOnly += tool.Name + " "
		}
		lacks(t, strings.ToLower(fmt.Sprint(tool.InputSchema.Properties)), "allowexec", "allownetwork", "kubeconfig:map", "insecure")
	}
	if want := "describe functions list logs trace validate "; readOnly != want {
		t.Errorf("marked read-only: %s; want %s", readOnly, want)
	}
}

func TestEvalLockAndConfig(t *testing.T) {
	w := newWorld(t, "--allow-write", "--offline")
	c := w.connect()
	given := w.pipeline("p", "{function: set-labels, configMap: {a: b}}")
	evaluated := c.Call("eval", args{
		"package": "p", "function": "set-namespace", "config": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {namespace: shop}}",
		"selectors": []args{{"kind": "ConfigMap"}},
	})
	has(t, evaluated.Field("written"), "true")
	has(t, w.read("served/p/map.yaml"), "namespace: shop")
	c.Fails("eval", args{"package": "p", "exec": "true"}, "exec")
	c.Fails("eval", args{"package": "p", "function": "../outside"}, "needs --allow-exec")
	lacks(t, c.Call("eval", args{"package": "vault", "function": "set-labels", "configMap": args{"a": "b"}, "dryRun": true}), "hunter", "4711")

	has(t, c.Call("lock", given).Field("changed"), "true")
	has(t, c.Call("lock", given).Field("changed"), "false")
	w.prints("render", "p", "--locked", "--offline")

	const file = "served/f/func.yaml"
	w.write(file, "# mine\nspecVersion: 0.36.0\nname: f\nruntime: go\nrun: {envs: [{name: OLD, value: x}]}\n")
	edited := c.Call("config", args{
		"path": "f", "removeEnvs": []string{"OLD"}, "addEnvs": []args{{"name": "LEVEL", "value": "010"}},
		"addLabels": []args{{"key": "team", "value": "shop"}}, "addVolumes": []args{{"secret": "keys", "path": "/keys"}},
	})
	has(t, edited.Field("envs", 0, "value"), "010")
	before := w.read(file)
	has(t, before, "# mine", "LEVEL", "team", "/keys")
	c.Fails("config", args{"path": "f", "removeLabels": []string{"team"}, "addVolumes": []args{{"path": "/none"}}}, "exactly one")
	c.Fails("config", args{"path": "f", "addEnvs": []args{{"name": "A", "value": "{{ env:HOME }}"}}}, "variable of this machine")

	c.Fails("build", args{"path": "f", "registry": "127.0.0.1:1", "push": true}, "--offline forbids pushing")
	c.Fails("deploy", args{"path": "f", "registry": "127.0.0.1:1"}, "--offline forbids pushing")
	c.Fails("build", args{"path": "f", "builder": "pack"}, "--offline forbids the network")
	if w.read(file) != before {
		t.Errorf("a call that was refused wrote %s", w.read(file))
	}
}

// slowStep waits until bin/slow has started, and returns its process.
func (w *world) slowStep() int {
	eventually(w.t, "the step started", func() bool { return w.exists("pid") })
	pid, err := strconv.Atoi(strings.TrimSpace(w.read("pid")))
	check(w.t, err)
	return pid
}

func TestCancelling(t *testing.T) {
	w := newWorld(t, "--allow-write", "--allow-exec")
	given := w.pipeline("slow", "exec: $ROOT/bin/slow")
	c := w.connect()
	// The step says nothing, so the second notice is the heartbeat, by when it has long started.
	if r := c.Try("render", given, 2); !r.Cancelled || !strings.Contains(r.Progress[len(r.Progress)-1], "step 1 of 1") {
		t.Fatalf("got %+v", r)
	}
	pid := w.slowStep()
	eventually(t, "the step ended", func() bool { return !process.Exists(pid) })
	c.Call("render", w.pipeline("slow", "{function: set-labels, configMap: {a: b}}")) // so the folder's lock is free
}

// The SDK's client kills a server that is slow to end, which would hide the fault.
func TestEndingDuringACall(t *testing.T) {
	for name, end := range map[string]func(io.Closer, *os.Process) error{
		"end of input": func(in io.Closer, _ *os.Process) error { return in.Close() },
		"signal":       func(_ io.Closer, p *os.Process) error { return p.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.pipeline("slow", "exec: $ROOT/bin/slow")
			cmd := w.Command("mcp", "--allow-write", "--allow-exec")
			in, err := cmd.StdinPipe()
			check(t, err)
			out, err := cmd.StdoutPipe()
			check(t, err)
			check(t, cmd.Start())
			defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
			fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
			_, err = bufio.NewReader(out).ReadString('\n')
			check(t, err)
			fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
			fmt.Fprintln(in, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"render","arguments":{"package":"slow"}}}`)
			pid := w.slowStep()
			check(t, end(in, cmd.Process))
			check(t, cmd.Wait())
			if process.Exists(pid) {
				t.Error("the step outlived the server")
			}
		})
	}
}
