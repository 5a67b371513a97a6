// Command builtinconfigs prints a FunctionConfig for each builtin. "make generate" runs it.
package main

import (
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/function"
)

const object = `---
apiVersion: fnpipe.dev/v1alpha1
kind: FunctionConfig
metadata:
  name: %[1]s
  namespace: fnpipe-functions
  labels:
    fnpipe.dev/default: "true"
spec:
  image: %[1]s
  protocol: %[2]s
  prefixes:
  - %[3]s
  goExecutor:
    tags: [%[4]s]
`

func main() { fmt.Print(manifest()) }

func manifest() string {
	text := "# Written by \"make generate\".\n"
	for _, f := range builtin.Functions() {
		prefixes := function.CatalogPrefixes(f.Protocol)
		if f.ID == "gen-pkg-context" { // kpt has it built in too, and no catalog has an image of it
			prefixes = []string{"builtins"}
		}
		text += fmt.Sprintf(object, f.ID, f.Protocol, strings.Join(prefixes, "\n  - "), strings.Join(f.Releases, ", "))
	}
	return text
}
