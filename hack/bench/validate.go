//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func benchValidate(b *bench) error {
	const resources = 10000
	baseline, err := b.yardstick(resources)
	if err != nil {
		return err
	}
	dir := baseline.args[1]
	commands := []command{baseline, {args: []string{b.fnpipe, "validate", dir}}}
	if kubeconform := os.Getenv("KUBECONFORM"); kubeconform != "" {
		schemas, err := b.writeJSONSchemas()
		if err != nil {
			return err
		}
		commands = append(commands, command{args: []string{kubeconform, "-schema-location", filepath.Join(schemas, "{{.ResourceKind}}.json"), dir}})
	}
	m, err := measure(7, commands...)
	if err != nil {
		return err
	}
	cpu := func(m measurement) string { return fmt.Sprintf("%d ms of CPU", m.cpu.Milliseconds()) }
	b.show(fmt.Sprintf("%d resources: yamlbaseline", resources), m[0], cpu(m[0]))
	b.show("fnpipe validate", m[1], cpu(m[1]))
	b.hold("time, to the baseline's", m[1].over(m[0]), 0.6)
	if len(m) > 2 {
		b.show("kubeconform, with local schemas", m[2], cpu(m[2]))
		b.hold("fnpipe's time, to kubeconform's", m[1].over(m[2]), 1)
	}
	return nil
}

// writeJSONSchemas makes those of the workload's kinds from the OpenAPI documents that client-go's module has for its tests.
func (b *bench) writeJSONSchemas() (string, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/client-go").Output()
	if err != nil {
		return "", fmt.Errorf("cannot find the module of client-go: %w", err)
	}
	files := map[string]string{}
	for document, types := range map[string][]string{
		"api__v1":        {"core.v1.ConfigMap", "core.v1.Service", "core.v1.ServiceAccount"},
		"apis__apps__v1": {"apps.v1.Deployment"},
	} {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "openapi", "openapitest", "testdata", document+"_openapi.json"))
		if err != nil {
			return "", err
		}
		var openAPI struct{ Components json.RawMessage }
		if err := json.Unmarshal(text, &openAPI); err != nil {
			return "", err
		}
		for _, name := range types {
			kind := strings.ToLower(name[strings.LastIndex(name, ".")+1:])
			files[kind+".json"] = fmt.Sprintf(`{"$ref": "#/components/schemas/io.k8s.api.%s", "components": %s}`, name, openAPI.Components)
		}
	}
	return b.write("json-schemas", files)
}
