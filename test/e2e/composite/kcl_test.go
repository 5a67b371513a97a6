//go:build e2e

package composite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/testkit/kcltest"
)

func TestKCLRunsConfinedInTheControllersPod(t *testing.T) {
	t.Parallel()
	w := deployedWorld(t)
	w.define("Namespaced")
	library := install.Registry + "/" + w.name + "/greeting"
	module := kcltest.Module(t, map[string]string{"kcl.mod": "[package]\nname = \"greeting\"\n", "main.k": `text = "hello"`})
	client := &registry.Client{PlainHTTP: []string{install.Registry}}
	tag, err := client.Reference(library + ":1.0.0")
	must(t, err)
	must(t, remote.Write(tag, module, client.Options(t.Context())...))
	source := strings.Join([]string{
		`import file`,
		`import greeting`,
		`_xr = option("params").oxr`,
		`_down = lambda n { _down(n + 1) }`,
		`_text = _down(0) if _xr.spec.endless else file.read(_xr.spec.path) if _xr.spec.path else greeting.text`,
		`items = [{apiVersion = "v1", kind = "ConfigMap", metadata = {name = _xr.metadata.name, annotations = {"krm.kcl.dev/ready" = "True"}}, data.value = _text}]`,
	}, "\n")
	w.compose("", fmt.Sprintf(`{step: kcl, functionRef: {name: function-kcl}, input: {apiVersion: krm.kcl.dev/v1alpha1, kind: KCLInput, spec: {source: %q, dependencies: %q}}}`,
		source, fmt.Sprintf(`greeting = { oci = "oci://%s", tag = "1.0.0" }`, library)))

	w.awaitCondition(w.thing("kcl-endless", `{endless: true}`), "Synced", "False", "crashed KCL's engine")
	w.awaitCondition(w.thing("kcl-nosy", `{path: /fnpipe-cluster}`), "Synced", "False", "spec.source:5", "Permission denied")
	w.awaitCondition(w.thing("kcl-plain", `{}`), "Ready", "True")
	w.expect(w.configMap("kcl-plain"), "{.data.value}", "hello")
}
