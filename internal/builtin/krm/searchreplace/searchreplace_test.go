package searchreplace

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const head = "apiVersion: example.org/v1\nkind: App\nmetadata:\n  name: web\n"

func TestSearchReplace(t *testing.T) {
	config := krmtest.ConfigMap
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "search", Config: config("{by-value: x}"), File: head + "a: [x, z]\n", Reports: `found "x"`},
		{Name: "no matcher", Config: config("{put-value: x}"), File: head, Reports: "matched 0 fields"},
		{Name: "no config", File: head},
		{Name: "by value", Config: config(`{by-value: x, put-value: "3"}`), File: head + "<a: x # why\n>a: 3 # why\n<b: 'x'\n>b: '3'\nx: xx\n"},
		{Name: "by value and path", Config: config("{by-value: x, by-path: b, put-value: z}"), File: head + "a: x\n<b: x\n>b: z\n"},
		{Name: "groups", Config: config(`{by-value-regex: "(.*):(v1)", put-value: "${1}:${2}.1", put-comment: "kpt-set: ${1}:${tag}"}`),
			File: head + "<image: web:v1\n>image: web:v1.1 # kpt-set: web:${tag}\n"},
		{Name: "missing group", Config: config(`{by-value-regex: web, put-value: "${1}"}`), File: head, Error: "no group for ${1}"},
		{Name: "path is created", Config: config(`{by-path: spec.scale.replicas, put-value: "2"}`), File: head + ">spec:\n>  scale:\n>    replicas: 2\n"},
		{Name: "path is blocked", Config: config("{by-path: kind.x, put-value: z}"), File: head, Error: "kind is a scalar"},
		{Name: "index", Config: config(`{by-path: "a[1]", put-value: z}`), File: head + "<a: [x, x]\n>a: [x, z]\n"},
		{Name: "wildcards", Config: config(`{by-path: "**.ports[*].*", put-value: z}`), File: head + `
<ports: [{a: x}]
>ports: [{a: z}]
spec:
  ports:
<  - a: x
>  - a: z
    deeper: {a: x}
  hosts: [{a: x}]
`},
		{Name: "dotted key", Config: config(`{by-path: "*.a.b", put-value: z}`), File: head + "<data: {a.b: x}\n>data: {a.b: z}\n"},
		{Name: "comment on a list", Config: config(`{by-path: zones, put-comment: "kpt-set: ${zones}"}`),
			File: head + "<zones:\n>zones: # kpt-set: ${zones}\n- a\n"},
		{Name: "file matches", Config: config(`{by-value: x, by-file-path: "**/res*.yaml", put-value: z}`), File: head + "<a: x\n>a: z\n"},
		{Name: "file does not", Config: config(`{by-value: x, by-file-path: "*.yaml", put-value: z}`), File: head + "a: x\n"},
		{Name: "label stays a string", Exception: true, Config: config(`{by-path: metadata.labels.v, put-value: "2"}`),
			File: head + ">  labels:\n>    v: \"2\"\n"},
		{Name: "variable stays a string", Exception: true, Config: config(`{by-value: x, put-value: "1.10"}`), File: head + "<env: [{value: x}]\n>env: [{value: \"1.10\"}]\n"},
		{Name: "own config", Exception: true, Config: config("{by-value: x, put-value: z}"), File: head + "data: {by-value: x}\n<a: x\n>a: z\n"},
		{Name: "Kptfile gains no field", Exception: true, Config: config("{by-path: spec.a, put-value: z}"), File: "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: k}}\n"},
		{Name: "file name", Exception: true, Config: config("{by-value-regex: resources, put-value: z}"), File: head},
		{Name: "two matchers", Config: config("{by-value: x, by-value-regex: x}"), Error: "not both"},
		{Name: "unknown key", Config: config("{by-name: x}"), Error: `unknown field "by-name"`},
		{Name: "bad regexp", Config: config(`{by-value-regex: "("}`), Error: "by-value-regex"},
		{Name: "bad file pattern", Config: config(`{by-file-path: "["}`), File: head, Error: "malformed"},
	})
}
