package workload

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed compose kcl
var composition embed.FS

// Composition returns a pipeline of all five composition builtins, with its
// Functions, XRD, required resources and credentials, by file name.
func Composition() (map[string]string, error) { return filesIn("compose") }

// KCLComposition returns a KCL program in four phases, with its Functions and XRD, by file name.
func KCLComposition() (map[string]string, error) { return filesIn("kcl") }

func filesIn(dir string) (map[string]string, error) {
	entries, err := fs.ReadDir(composition, dir)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		text, err := fs.ReadFile(composition, dir+"/"+entry.Name())
		if err != nil {
			return nil, err
		}
		files[entry.Name()] = string(text)
	}
	return files, nil
}

// Composites returns a stream of XRs for [Composition].
func Composites(count int) string {
	const composite = `---
apiVersion: lab.example.org/v1
kind: App
metadata:
  name: shop-%d
  namespace: team-a
spec:
  ports:
  - port: %d
`
	var stream strings.Builder
	for i := range count {
		fmt.Fprintf(&stream, composite, i, 1024+i%60000)
	}
	return stream.String()
}

// Clusters returns a stream of XRs for [KCLComposition].
func Clusters(count int) string {
	var stream strings.Builder
	for i := range count {
		fmt.Fprintf(&stream, "---\napiVersion: platform.example.org/v1\nkind: Cluster\nmetadata:\n  name: shop-%d\n  namespace: team-a\nspec:\n  region: eu-west-1\n", i)
	}
	return stream.String()
}

// CRDs returns a file for each CRD of a provider, of about 40 KB as such CRDs are, by name.
func CRDs(count int) map[string]string {
	const head = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: thing%[1]ds.cloud.example.org
spec:
  group: cloud.example.org
  names:
    kind: Thing%[1]d
    plural: thing%[1]ds
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
`
	var fields strings.Builder
	for i := range 300 {
		fmt.Fprintf(&fields, "          field%d:\n            description: The setting of that number, as the cloud's API documents it.\n            type: string\n", i)
	}
	files := make(map[string]string, count)
	for i := range count {
		files[fmt.Sprintf("thing%d.yaml", i)] = fmt.Sprintf(head, i) + fields.String()
	}
	return files
}
