//go:build unix

package mcp

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/internal/testkit/mcptest"
)

func TestPathsStayInside(t *testing.T) {
	w := newWorld(t, "--allow-write")
	w.link("served/out", "../outside")
	w.link("served/nowhere", "../outside/new")
	w.link("served/in", w.path("served/shop"))
	before := mcptest.Snapshot(t, w.path("outside"))
	c := w.connect()
	refuses := func(tool string, given args) {
		t.Helper()
		lacks(t, c.Fails(tool, given, "the folder that the server was started in"), "private-name")
	}

	for _, path := range []string{"..", "../outside", w.path("outside"), "./out", "./out/new/deeper", "./nowhere", "./shop/../../outside"} {
		for _, tool := range []string{"plan", "render", "eval", "lock", "install"} {
			refuses(tool, args{"package": path})
		}
		for _, tool := range []string{"build", "run", "stop", "invoke", "deploy", "describe", "logs", "delete"} {
			refuses(tool, args{"path": path})
		}
		for _, name := range []string{"xr", "composition", "functions", "schemas"} {
			refuses("compose", composing(args{name: path}))
		}
		for _, name := range []string{"crds", "mocks", "xrds", "observed", "required", "credentials"} {
			refuses("compose", composing(args{name: []string{path}}))
		}
		refuses("validate", args{"paths": []string{path}})
		refuses("validate", args{"crds": []string{path}})
		refuses("plan", args{"composition": path})
		refuses("install", args{"source": path})
		refuses("invoke", args{"path": "hello", "package": path})
		refuses("create", args{"path": path, "language": "go"})
		refuses("create", args{"path": "new", "language": "go", "repository": path})
	}
	for _, path := range []string{"in", w.path("served/shop"), "vault/../shop"} {
		c.Call("plan", args{"package": path})
	}

	w.link("served/api/xrs/deep/linked.yaml", w.path("outside/xr.yaml"))
	refuses("compose", composing(nil))
	w.link("served/api/fnpipe.lock", "../../outside/xr.yaml")
	refuses("plan", args{"composition": "api/composition.yaml"})
	w.link("served/shop/linked.yaml", "../../outside/xr.yaml")
	c.Fails("render", args{"package": "shop"}, "outside the package")
	w.link("served/echo/data/linked", "../../../outside/xr.yaml")
	refuses("install", args{"source": "./echo"})
	w.write("go.mod", "module example.com/above\n")
	refuses("install", args{"source": "./templates"})
	w.link("served/linked/func.yaml", "../../outside/func.yaml")
	refuses("describe", args{"path": "linked"})

	w.link("served/templates/go/tiny/linked", "../../../../outside/xr.yaml")
	c.Fails("create", args{"path": "new", "language": "go", "template": "tiny", "repository": "templates"}, "linked")
	for _, address := range []string{"file://" + w.path("outside"), "http://127.0.0.1:1/templates.git", "templates#main"} {
		c.Fails("create", args{"path": "new", "language": "go", "repository": address}, "must be a folder")
	}

	plain := w.read("served/hello/func.yaml")
	for _, build := range []string{
		"{volumes: [{hostPath: ../../outside, path: /in}]}", "{volumes: [{hostPath: $ROOT/served/out/../outside, path: /in}]}",
		"{volumes: [{hostPath: ../echo, path: /in}]}", "{buildpacks: ['file://$ROOT/outside']}",
	} {
		w.write("served/hello/func.yaml", plain+"build: "+build+"\n")
		refuses("build", args{"path": "hello"})
	}
	w.write("served/hello/func.yaml", plain)
	w.link("served/hello/.func", "../../outside")
	refuses("build", args{"path": "hello"})

	if diff := cmp.Diff(before, mcptest.Snapshot(t, w.path("outside"))); diff != "" || w.exists("served/new") {
		t.Errorf("a refused call wrote something:\n%s", diff)
	}
}
