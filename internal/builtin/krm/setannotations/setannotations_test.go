package setannotations

import (
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const widget = `
apiVersion: example.org/v1
kind: Widget
metadata:
  name: w
>  annotations:
>    a: "1"
`

func TestAnnotations(t *testing.T) {
	config := func(lines string) string { return krmtest.Config(configKind, "annotations: {a: 1}\n"+lines) }
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "templates and local config", Config: krmtest.ConfigMap("{a: b}"), File: `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: d
  annotations:
<    a: old # why
>    a: b # why
    config.kubernetes.io/local-config: "true"
>spec:
>  template:
>    metadata:
>      annotations:
>        a: b
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: c, annotations: {a: b}}
spec:
  jobTemplate:
    metadata:
      annotations:
>        a: b
>    spec:
>      template:
>        metadata:
>          annotations:
>            a: b
`},
		{Name: "additional fields", Config: config(`additionalAnnotationFields:
- {kind: Widget, path: "spec/parts[]/notes", create: true}
- {kind: Widget, path: spec/absent}
- {path: spec/a\/b}
- {kind: Other, path: spec/other, create: true}`), File: widget + `
spec:
<  a/b: {}
>  a/b:
>    a: "1"
  parts:
  - name: p
>    notes:
>      a: "1"
`},
		{Name: "legacy names", Config: krmtest.Config(legacyConfigKind, "annotations: {a: 1}\nfieldSpecs: [{path: notes, create: true}]"),
			File: widget + ">notes:\n>  a: \"1\"\n"},
		{Name: "both names", Config: config("fieldSpecs: []\nadditionalAnnotationFields: []"), File: widget, Error: "old name"},
		{Name: "scalar in the way", Config: config("fieldSpecs: [{path: kind/x}]"), File: widget, Error: "kind: want a mapping or a list"},
		{Name: "missing list", Exception: true, Config: config(`fieldSpecs: [{path: "spec/parts[]/notes", create: true}]`), File: widget},
		{Name: "a cloud's Deployment", Exception: true, Config: config(""), File: strings.Replace(widget, "Widget", "Deployment", 1)},
		{Name: "no path", Exception: true, Config: config("fieldSpecs: [{kind: Widget}]"), File: widget, Error: "not field names"},
		{Name: "no annotations", Config: krmtest.ConfigMap("{}"), File: widget, Error: "no annotations"},
		{Name: "no config", File: widget, Error: "has no config"},
		{Name: "twins", Config: config(""), File: widget + "---" + widget, Error: "same identity"},
	})
}

func TestPathAnnotationMovesResource(t *testing.T) {
	list := krmtest.List(t, krmtest.ConfigMap("{config.kubernetes.io/path: moved.yaml}"), "{apiVersion: v1, kind: Secret, metadata: {name: s}}")
	if err := Definition.KRM(Definition.Releases[0]).Process(t.Context(), list); err != nil {
		t.Fatal(err)
	}
	if r := list.Items[0]; r.Path != "moved.yaml" || r.Root.Get("metadata", "annotations") != nil {
		t.Errorf("got %v in %s, want no annotations in moved.yaml", r.Root.Value(), r.Path)
	}
}
