package workload

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed compose
var composition embed.FS

// Composition returns a pipeline of all five composition builtins, with its
// Functions, XRD, required resources and credentials, by file name.
func Composition() (map[string]string, error) {
	entries, err := fs.ReadDir(composition, "compose")
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, entry := range entries {
		text, err := fs.ReadFile(composition, "compose/"+entry.Name())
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
