//go:build e2e

package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const configMap = `# The shop's settings.
apiVersion: v1
kind: ConfigMap
metadata:
    name: shop   # do not rename
    labels:
        mark: old

data: {limit: 0x10}
`

func kptfile(step string) string {
	return "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: shop}\npipeline:\n  mutators:\n  - " + step + "\n"
}

func TestTheCLIPlansRendersAndComposesThroughTheKubeconfig(t *testing.T) {
	t.Parallel()
	runner := "--runner=cluster/" + shared.System
	push(t, "cli:v1.0.0", "krm", "old")
	push(t, "cli:v1.1.0", "krm")
	push(t, "cli:v2.0.0", "krm", "new")
	dir := folder(t, map[string]string{
		"shop.yaml": configMap,
		"Kptfile":   kptfile(fmt.Sprintf("{image: %s/cli, tag: ^1.0, configMap: {mark: new}, selectors: [{kind: ConfigMap}]}", prefix)),
	})

	e2e.WantText(t, e2e.Must(cli(t, dir, nil, "plan", "--explain", runner))(t), "v1.1.0", "remote", "the runner's pod executor")
	if started := functionPods(t, shared, "cli"); len(started) > 0 {
		t.Errorf("a plan started %s", started[0].Name)
	}
	e2e.Must(cli(t, dir, nil, "render", runner))(t)
	if got, want := string(e2e.Must(os.ReadFile(filepath.Join(dir, "shop.yaml")))(t)), strings.Replace(configMap, "old", "new", 1); got != want {
		t.Errorf("rendered:\n%s\nwant:\n%s", got, want)
	}
	_, err := cli(t, dir, nil, "eval", runner, "--image", prefix+"/cli:v1.1.0", "--", "fail=too many shops")
	e2e.WantText(t, err, "exit code 7", "too many shops", "host=")

	image := push(t, "cli-composition:v1.0.0", "composition")
	dir = folder(t, map[string]string{
		"xr.yaml":        "{apiVersion: example.org/v1, kind: Shop, metadata: {name: shop}}",
		"functions.yaml": fmt.Sprintf("{apiVersion: pkg.crossplane.io/v1, kind: Function, metadata: {name: echo}, spec: {package: %q}}", image),
		"composition.yaml": `{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: shop}, spec: {
			compositeTypeRef: {apiVersion: example.org/v1, kind: Shop}, mode: Pipeline,
			pipeline: [{step: echo, functionRef: {name: echo}, input: {apiVersion: example.org/v1, kind: Input, mark: from a pod}}]}}`,
	})
	e2e.WantText(t, e2e.Must(cli(t, dir, nil, "compose", runner, "--include-function-results", "xr.yaml", "composition.yaml", "functions.yaml"))(t), "from a pod")
}

func TestBuiltinsGiveTheSameResultInTheRunner(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	e2e.Check(t, workload.Write(dir, workload.Package(20)))
	examples := filepath.Join("..", "..", "..", "examples", "composition")
	for place, args := range map[string][]string{
		dir:      {"render", "--output=unwrap"},
		examples: {"compose", "xrs.yaml", "composition.yaml", "functions.yaml", "--required-resources=environment.yaml", "--xrd=xrd.yaml"},
	} {
		here := e2e.Must(cli(t, place, nil, append(args, "--executor=builtin")...))(t)
		there := e2e.Must(cli(t, place, nil, append(args, "--executor=remote", "--runner=cluster/"+shared.System)...))(t)
		if here != there || !strings.Contains(here, "kind: Deployment") {
			t.Errorf("%s gave here:\n%s\nand in the runner:\n%s", args[0], here, there)
		}
	}
}
