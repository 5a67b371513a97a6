// Package workload writes the package that the benchmarks render.
package workload

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// service is one file: a Deployment, a Service, a ServiceAccount and a ConfigMap.
//
//go:embed service.yaml
var service string

const resourcesPerFile, filesPerFolder = 4, 50

// Kptfile has the workload's four mutators. If programs is not empty, each is
// an exec step that runs krm-NAME from that folder.
func Kptfile(programs string) string {
	text := `apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: bench
  annotations:
    config.kubernetes.io/local-config: "true"
pipeline:
  mutators:
`
	for _, step := range []struct{ name, version, config string }{
		{"apply-setters", "v0.2.2", "replicas: \"3\"\n      mode: \"prod\""},
		{"set-namespace", "v0.4.5", `namespace: "shop"`},
		{"set-labels", "v0.2.0", `team: "payments"`},
		{"set-annotations", "v0.1.4", `owner: "platform"`},
	} {
		function := "image: ghcr.io/kptdev/krm-functions-catalog/" + step.name + ":" + step.version
		if programs != "" {
			function = "exec: " + strconv.Quote(filepath.Join(programs, "krm-"+step.name))
		}
		text += "  - " + function + "\n    configMap:\n      " + step.config + "\n"
	}
	return text
}

// Service returns the text of the file with this number.
func Service(number int) string { return strings.ReplaceAll(service, "NUMBER", strconv.Itoa(number)) }

// Files returns the resource files of a package of the given size, by name.
func Files(resources int) map[string]string {
	files := map[string]string{}
	for i := range resources / resourcesPerFile {
		files[fmt.Sprintf("app-%03d/svc-%05d.yaml", i/filesPerFolder, i)] = Service(i)
	}
	return files
}

// Package returns [Files] with the Kptfile.
func Package(resources int) map[string]string {
	files := Files(resources)
	files["Kptfile"] = Kptfile("")
	return files
}

// Write writes files below a folder.
func Write(dir string, files map[string]string) error {
	for name, text := range files {
		location := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(location), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(location, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}
