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
