// Package layers holds the code to the import directions of docs/architecture.md.
package layers

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/fnpipe/fnpipe/"

// layers go from the top down. A package has the layer of its folder, and
// imports only from that layer and those below it. Tests are free.
var layers = [][]string{
	{"cmd", "examples", "hack", "test", "internal/testkit"},
	{"internal/app"},
	{"internal/cluster"},
	{"lifecycle"},
	{"internal/delivery"},
	{"build", "deploy"},
	{"project"},
	{"internal/authoring"},
	{"internal/xr"},
	{"render", "compose"},
	{"plan", "executor", "functionconfig"},
	{"internal/builtin"},
	{"internal/run"},
	{"internal/image"},
	{"internal/schema"},
	{"internal/object"},
	{"internal/kube"},
	{"function"},
	{"resource"},
	{"api", "schemas", "config", "docs", "progress"},
	{"internal/base"},
}

const maxRooms = 14

type goPackage struct {
	ImportPath, Name string
	Imports, Deps    []string
}

var listed = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "list", "-json=ImportPath,Name,Imports,Deps", module+"...").Output()
})

// packages returns those that match a pattern. Our own paths lack the module's name.
func packages(t *testing.T, patterns ...string) (found []goPackage) {
	t.Helper()
	output, err := listed()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(output, []byte(module), nil))); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if matches(p.ImportPath, patterns...) {
			found = append(found, p)
		}
	}
	if len(found) < len(patterns) {
		t.Fatalf("%q match only %d packages", patterns, len(found))
	}
	return found
}

func matches(path string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		tree, below := strings.CutSuffix(pattern, "/...")
		return pattern == "..." || path == tree || below && strings.HasPrefix(path, tree+"/")
	})
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(folders []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return matches(path, folder+"/...") })
	})
}

func TestImportsPointDown(t *testing.T) {
	all := packages(t, "...")
	for _, p := range all {
		own := layerOf(p.ImportPath)
		if own < 0 {
			t.Errorf("%s is in no layer", p.ImportPath)
		}
		for _, other := range all {
			if slices.Contains(p.Imports, other.ImportPath) && layerOf(other.ImportPath) < own {
				t.Errorf("%s imports %s, which is above it", p.ImportPath, other.ImportPath)
			}
		}
	}
}

func TestInternalHasFewRooms(t *testing.T) {
	rooms, err := os.ReadDir("../../internal")
	if err != nil || len(rooms) > maxRooms {
		t.Errorf("internal has %d folders, want at most %d (%v)", len(rooms), maxRooms, err)
	}
}

func TestNoPackageNeedsTwoOfOneName(t *testing.T) {
	all := packages(t, "...")
	for _, p := range all {
		byName := map[string]string{}
		for _, other := range all {
			// An API's package is named after its version.
			if !slices.Contains(p.Imports, other.ImportPath) || matches(other.ImportPath, "api/...") {
				continue
			}
			if twin, taken := byName[other.Name]; taken {
				t.Errorf("%s imports both %s and %s", p.ImportPath, twin, other.ImportPath)
			}
			byName[other.Name] = other.ImportPath
		}
	}
}

func TestWhatIsLinked(t *testing.T) {
	frontEnd := []string{"github.com/spf13/cobra", "sigs.k8s.io/controller-runtime/..."}
	clients := []string{"k8s.io/client-go/...", "github.com/google/go-containerregistry/..."}
	for _, rule := range []struct{ packages, never []string }{
		{[]string{"api/..."}, slices.Concat(frontEnd, clients, []string{"google.golang.org/grpc", "k8s.io/apiextensions-apiserver/..."})},
		{[]string{"api/v1alpha1", "api/kpt", "api/crossplane", "api/funcyaml"}, []string{"k8s.io/..."}},
		{[]string{"render", "compose", "plan", "executor/builtin", "executor/binary"}, slices.Concat(frontEnd, clients)},
		{[]string{"executor/sandbox", "executor/container"}, append(frontEnd, "k8s.io/client-go/...")},
		{[]string{"project", "lifecycle"}, frontEnd},
		// The API server's validation, in internal/schema, brings cobra and client-go with it. So executor/builtin/validator stands apart.
		{[]string{"internal/app/mcp", "internal/app/frontend", "internal/xr/..."}, []string{"sigs.k8s.io/controller-runtime/...", "internal/app/cli"}},
		// These are slow to start.
		{[]string{"cmd/fnpipe"}, []string{"sigs.k8s.io/controller-runtime/...", "k8s.io/client-go/kubernetes/...", "sigs.k8s.io/kustomize/..."}},
		{[]string{"cmd/fnpipe", "cmd/fnpipe-wrapper"}, []string{"internal/cluster/runner/cloudlogin"}},
		{[]string{"cmd/fnpipe-wrapper"}, slices.Concat(frontEnd, clients)},
	} {
		for _, p := range packages(t, rule.packages...) {
			if i := slices.IndexFunc(p.Deps, func(path string) bool { return matches(path, rule.never...) }); i >= 0 {
				t.Errorf("%s links %s", p.ImportPath, p.Deps[i])
			}
		}
	}
}

func TestLibrariesNeitherLogNorReadFlags(t *testing.T) {
	for _, p := range packages(t, "...") {
		if p.Name == "main" || matches(p.ImportPath, "internal/...", "test/...", "hack/...") {
			continue
		}
		for _, path := range p.Imports {
			if matches(path, "flag", "log", "github.com/spf13/...", "internal/app/console") {
				t.Errorf("%s imports %s", p.ImportPath, path)
			}
		}
	}
}
