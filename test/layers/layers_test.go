// Package layers holds the code to the import directions of docs/architecture.md.
package layers

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/fnpipe/fnpipe/"

// layers go from the top down. A package may reach only its own layer and those
// below, also by way of the internal packages that are in none.
var layers = [][]string{
	{"cmd/...", "examples/...", "hack/..."},
	{"internal/app/cli", "internal/app/mcp", "internal/cluster/runner", "internal/cluster/controller/..."},
	{"lifecycle"},
	{"build/...", "deploy/..."},
	{"project"},
	{"render", "compose"},
	{"plan", "executor/...", "internal/cluster/runner/pod"},
	{"functionconfig", "internal/builtin/..."},
	{"function"},
	{"resource/..."},
	{"api/...", "schemas", "docs"},
}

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
	return slices.IndexFunc(layers, func(layer []string) bool { return matches(path, layer...) })
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range packages(t, "...") {
		own := layerOf(p.ImportPath)
		if own < 0 && !matches(p.ImportPath, "internal/...", "test/...") {
			t.Errorf("%s is public, and in no layer", p.ImportPath)
		}
		for _, dependency := range p.Deps {
			if other := layerOf(dependency); other >= 0 && other < own {
				t.Errorf("%s reaches %s, which is above it", p.ImportPath, dependency)
			}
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
		{[]string{"internal/app/mcp", "internal/app/frontend"}, append(frontEnd, "internal/app/cli")},
		// These are slow to start.
		{[]string{"cmd/fnpipe"}, []string{"sigs.k8s.io/controller-runtime/...", "k8s.io/client-go/kubernetes/...", "github.com/google/cel-go/...", "sigs.k8s.io/kustomize/..."}},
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
		if p.Name == "main" || matches(p.ImportPath, "internal/...", "test/...") {
			continue
		}
		for _, path := range p.Imports {
			if matches(path, "flag", "log", "github.com/spf13/...", "internal/app/console") {
				t.Errorf("%s imports %s", p.ImportPath, path)
			}
		}
	}
}
