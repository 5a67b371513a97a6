package workload

import (
	"fmt"
	"strings"
)

// WithCRDs returns [Package] of 200 resources, with CRDs of this many bytes in all. They are
// shaped as controller-gen writes an operator's: 250 KB each, deep, and mostly descriptions.
func WithCRDs(size int) map[string]string {
	files := Package(200)
	for i := 0; size > 0; i++ {
		var text strings.Builder
		fmt.Fprintf(&text, crdHead, i)
		writeProperties(&text, 10, 4)
		text.WriteString("        type: object\n    served: true\n    storage: true\n")
		files[fmt.Sprintf("crds/thing-%03d.yaml", i)] = text.String()
		size -= text.Len()
	}
	return files
}

const crdHead = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: thing%[1]ds.example.org
spec:
  group: example.org
  names:
    kind: Thing%[1]d
    plural: thing%[1]ds
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
`

func writeProperties(text *strings.Builder, column, depth int) {
	write := func(lines ...string) {
		for _, line := range lines {
			text.WriteString(strings.Repeat(" ", column) + line + "\n")
		}
	}
	for i := range 5 {
		write(fmt.Sprintf("setting%d:", i))
		if i%2 == 0 {
			write("  description: |-", "    Says how the thing behaves when its owner leaves this out, and what", "    the controller does once it is changed. It may not be negative.")
		} else {
			write("  description: The name of the thing that this refers to, which must", "    be in the same namespace.")
		}
		if depth == 1 {
			write("  enum:", "  - Always", "  - Never", "  type: string")
			continue
		}
		write("  properties:")
		writeProperties(text, column+4, depth-1)
		write("  required:", "  - setting0", "  type: object")
	}
}
