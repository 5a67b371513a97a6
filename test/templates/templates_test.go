//go:build templates && linux

package templates_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/templates"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
)

const (
	ping    = `{"message":"ping"}`
	service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web # the shop\n"
)

var (
	asJSON  = []string{"Content-Type", "application/json"}
	asEvent = append([]string{"Ce-Specversion", "1.0", "Ce-Id", "1", "Ce-Source", "/test", "Ce-Type", "test"}, asJSON...)
	tools   = map[string][]string{
		"go": {"go"}, "node": {"node", "npm"}, "typescript": {"node", "npm"}, "python": {"python3"},
		"rust": {"cargo", "cargo-clippy"}, "quarkus": {"java", "mvn"}, "springboot": {"java", "mvn"},
	}
)

func TestTemplates(t *testing.T) {
	t.Parallel()
	eachTemplate(t, "go", "node", "typescript", "python")
}

func TestSlowTemplates(t *testing.T) {
	t.Parallel()
	eachTemplate(t, "rust", "quarkus", "springboot")
}

func eachTemplate(t *testing.T, languages ...string) {
	for _, template := range templates.List() {
		if !slices.Contains(languages, template.Language) {
			continue
		}
		t.Run(template.Language+"-"+template.Name, func(t *testing.T) {
			t.Parallel()
			need(t, tools[template.Language]...)
			dir := create(t, template.Language, template.Name)
			switch template.Kind {
			case funcyaml.KRM:
				invokeKRM(t, dir)
			default:
				invokeServer(t, dir, template)
			}
			if template.Kind == funcyaml.KRM || template.Kind == funcyaml.Composition {
				testInAPipeline(t, dir, template)
			}
			// Tests leave files behind, which must not reach the image.
			testAndLint(t, dir, template.Language)
			startAssembled(t, assembleTwice(t, dir, create(t, template.Language, template.Name)), dir, template.Kind)
		})
	}
}

func invokeKRM(t *testing.T, dir string) {
	cli, pkg := fnpipe(t, t.TempDir()), t.TempDir()
	write(t, pkg, "service.yaml", service)
	run(t, dir, append(cli, "install", ".")...)
	run(t, dir, append(cli, "eval", pkg, "--function", "sample", "--", "owner=no")...)
	edited, err := os.ReadFile(filepath.Join(pkg, "service.yaml"))
	check(t, err)
	contains(t, strings.ReplaceAll(string(edited), `"`, "'"), service, "owner: 'no'")
	keepsAwkwardValues(t, dir)
}

// testInAPipeline runs the template's own "fnpipe test". In Go, whose image needs no base, it does so
// in the sandbox too. In Python it then breaks the function, and mends it.
func testInAPipeline(t *testing.T, dir string, template templates.Template) {
	caches, err := os.UserCacheDir()
	check(t, err)
	test := slices.Insert(append(fnpipe(t, t.TempDir()), "test", "--allow-exec"), 1, "XDG_CACHE_HOME="+t.TempDir(), "PIP_CACHE_DIR="+caches+"/pip",
		"GOCACHE="+strings.TrimSpace(run(t, dir, "go", "env", "GOCACHE")))
	contains(t, run(t, dir, test...), "ok    function_test.yaml")
	if template.Language != "python" {
		contains(t, run(t, dir, append(test, "--executor", "sandbox")...), "ok    function_test.yaml")
		return
	}
	good, err := os.ReadFile(dir + "/function/func.py")
	check(t, err)
	write(t, dir, "function/func.py", strings.NewReplacer(`resource_list["items"]`, `resource_list["nope"]`, `composite["metadata"]`, `composite["nope"]`).Replace(string(good)))
	cmd := exec.Command(test[0], test[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Error("the test passes with a broken function")
	}
	contains(t, string(out), "Traceback (most recent call last)", `function/func.py", line`, "KeyError: 'nope'")
	write(t, dir, "function/func.py", string(good))
}

func invokeServer(t *testing.T, dir string, template templates.Template) {
	cli, address := fnpipe(t, t.TempDir()), freeAddress(t)
	running := start(t, &toolchain.Command{Args: append(cli, "run", "--address", address), Dir: dir}, address)
	running.waitUntil(t, func() bool { return strings.Contains(running.log.String(), "is ready") })
	running.listensOnlyThere(t)
	switch template.Kind {
	case funcyaml.Composition:
		contains(t, run(t, dir, append(cli, "invoke", "--file", "example/xr.yaml")...), "kind: ConfigMap", "composite: shop")
	case funcyaml.CloudEvent:
		contains(t, run(t, dir, append(cli, "invoke", "--data", ping)...), `"ping"`)
	default:
		contains(t, run(t, dir, append(cli, "invoke", "--data", ping)...), `"greeting":"Hello"`, "ping")
	}
	running.stop(t)
}

func startAssembled(t *testing.T, program assembled, dir string, kind funcyaml.Kind) {
	if kind == funcyaml.KRM {
		command := program.command()
		cmd := exec.Command(command.Args[0], command.Args[1:]...)
		cmd.Stdin = strings.NewReader("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- {apiVersion: v1, kind: Service, metadata: {name: web}}\n")
		out, err := cmd.CombinedOutput()
		contains(t, string(out), "owner: 'unknown'")
		check(t, err)
		return
	}
	if kind == funcyaml.Composition {
		address := freeAddress(t)
		start(t, program.command("--insecure", "--address="+address), address)
		conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
		check(t, err)
		defer conn.Close()
		var request fnv1.RunFunctionRequest
		check(t, protojson.Unmarshal([]byte(`{"observed": {"composite": {"resource": {"kind": "App", "metadata": {"name": "shop"}}}}}`), &request))
		response, err := fnv1.NewFunctionRunnerServiceClient(conn).RunFunction(t.Context(), &request)
		check(t, err)
		contains(t, response.GetDesired().String(), "ConfigMap", "shop")
		return
	}

	running := program.serve(t)
	_, source := open(t, dir)
	probes := []string{"/health/liveness", "/health/readiness"}
	if own := source.File.Deploy.HealthEndpoints; own.Liveness != "" {
		probes = []string{own.Liveness, own.Readiness}
	}
	if kind == funcyaml.CloudEvent {
		contains(t, running.call(t, "/", ping, asEvent...), "status 200", "function.echo", "ping")
	} else {
		contains(t, running.call(t, "/", ping, asJSON...), "status 200", `"greeting":"Hello"`, "ping")
	}
	for _, path := range probes {
		contains(t, running.call(t, path, ""), "status 200")
	}
}

func TestOtherPlatform(t *testing.T) {
	t.Parallel()
	t.Run("python takes that platform's wheels", func(t *testing.T) {
		t.Parallel()
		need(t, "python3")
		dir := create(t, "python", "krm")
		write(t, dir, "requirements.txt", "MarkupSafe==3.0.2\n")
		libraries, _ := filepath.Glob(assemble(t, dir, foreign).root + "/opt/func/site-packages/markupsafe/*.so")
		if len(libraries) != 1 {
			t.Fatalf("the libraries are %v", libraries)
		}
		library, err := elf.Open(libraries[0])
		check(t, err)
		defer library.Close()
		if want := map[string]elf.Machine{"arm64": elf.EM_AARCH64, "amd64": elf.EM_X86_64}[foreign.Architecture]; library.Machine != want {
			t.Errorf("the library is for %s", library.Machine)
		}
	})
	t.Run("node refuses only an addon", func(t *testing.T) {
		t.Parallel()
		need(t, "node", "npm")
		dir := create(t, "node", "http")
		if assemble(t, dir, foreign).sums["/func/node_modules/faas-js-runtime/index.js"] == "" {
			t.Error("the runtime is missing")
		}
		write(t, dir, "addon/package.json", `{"name": "addon", "version": "1.0.0"}`)
		write(t, dir, "addon/binding.gyp", "{}")
		run(t, dir, "npm", "pack", "--ignore-scripts", "./addon")
		run(t, dir, "npm", "install", "--ignore-scripts", "--package-lock-only", "--prefer-offline", "./addon-1.0.0.tgz")
		language, source := open(t, dir)
		if _, err := language.Assemble(t.Context(), source, foreign); err == nil || !strings.Contains(err.Error(), "addon has a native addon") {
			t.Errorf("got %v", err)
		}
	})
}
