//go:build e2e

package composite

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestImagesRunInTheRunnerUnlessAFunctionConfigSaysBuiltin(t *testing.T) {
	t.Parallel()
	w := deployedWorld(t)
	w.define("Namespaced")
	image, err := install.BuildImage(w.name+"/echo:v1", e2e.Module+"/test/e2e/runner/testfn", "composition")
	must(t, err)
	w.apply(`{apiVersion: fnpipe.dev/v1alpha1, kind: Function, metadata: {name: $NAME-echo}, spec: {package: "` + image + `"}}
---
{apiVersion: fnpipe.dev/v1alpha1, kind: Function, metadata: {name: $NAME-mirror}, spec: {package: "` + install.Registry + `/$NAME/function-auto-ready:v0.6.0"}}`)
	steps := []string{
		step(`{{ template "map" list "through-a-pod" "x" }}`, never, ""),
		`{step: echo, functionRef: {name: $NAME-echo}, input: {mark: hello from a pod}}`,
	}
	w.compose("", steps...)
	xr := w.thing("a", `{}`)
	w.awaitCondition(xr, "Ready", "True")
	w.expect(w.configMap("through-a-pod"), "{.data.value}", "x")
	w.awaitEvent(`Pipeline step "echo": hello from a pod`)

	// The registry has no such image, so only the builtin can serve it.
	w.compose("", append(steps, `{step: ready, functionRef: {name: $NAME-mirror}}`)...)
	w.awaitCondition(w.composition(), "Revised", "False", "function-auto-ready")
	before := w.get(xr, revisionRef)
	config := w.apply(`{apiVersion: fnpipe.dev/v1alpha1, kind: FunctionConfig, metadata: {name: mirror, namespace: ` + install.Functions + `},
  spec: {image: function-auto-ready, prefixes: ["` + install.Registry + `/$NAME"], goExecutor: {tags: [v0.6.0]}}}`)
	w.await(config, "{.status.controller.appliedGeneration} {.status.runner.appliedGeneration}", "1 1")
	w.awaitThat(xr, revisionRef, "another revision", func(got string) bool { return got != before })
	w.await(xr, "{.status.fnpipe.revision}", w.get(xr, revisionRef))
	w.awaitCondition(xr, "Synced", "True")
}
