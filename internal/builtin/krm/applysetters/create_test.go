package applysetters

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const widget = "apiVersion: x.io/v1\nkind: Widget\nmetadata: {name: w}\n"

func TestCreate(t *testing.T) {
	given := krmtest.ConfigMap("{image: nginx, proxy: nginx-proxy, tag: '1.7', envs: '[b, a]'}")
	krmtest.Run(t, CreateDefinition, []krmtest.Case{
		{Name: "scalars", Config: given, Reports: "marked 3 fields", File: widget + `<a:   "nginx:1.7"
>a:   "nginx:1.7" # kpt-set: ${image}:${tag}
other: apache
b:
<- nginx-proxy
>- nginx-proxy # kpt-set: ${proxy}
<- 1.7
>- 1.7 # kpt-set: ${tag}
`},
		{Name: "again", Config: given, File: widget + "a: nginx:1.7  # kpt-set: ${image}:${tag}\n"},
		{Name: "lists", Config: given, File: widget + `<a:
>a: # kpt-set: ${envs}
  - a
  - b
<b: [a, b]
>b: [a, b] # kpt-set: ${envs}
c: [a]
`},
		{Name: "a flow list becomes a block", Config: given, File: widget + `z:    1

<a: {b: [x, nginx], c: [1]}
>a:
>  b:
>  - x
>  - nginx # kpt-set: ${image}
>  c: [1]
`},
		{Name: "a comment moves up", Exception: true, Config: given, File: widget + `# above
<a: nginx # why
># why
>a: nginx # kpt-set: ${image}
b:
<  - nginx # first
>  # first
>  - nginx # kpt-set: ${image}
c:
<- d: nginx # inner
>- # inner
>  d: nginx # kpt-set: ${image}
`},
		{Name: "setters stay", Exception: true, Config: krmtest.ConfigMap("{tag: '1.7'}"),
			File: widget + "<a: nginx:1.7 # kpt-set: ${image}:1.7\n>a: nginx:1.7 # kpt-set: ${image}:${tag}\n"},
		{Name: "several lines", Exception: true, Config: given, File: widget + "a: |\n  nginx\n  x\n", Error: "no field"},
		{Name: "one value twice", Exception: true, Config: krmtest.ConfigMap("{a: x, b: x}"), File: widget, Error: "a and b have the same value"},
		{Name: "no config", File: widget, Error: "no setters are given"},
	})
}

func TestList(t *testing.T) {
	const file = widget + `a: my-app-web # kpt-set: ${project}-${name}
b: web # kpt-set: ${name}
c: 3 # kpt-set: ${count}
d: [b, a] # kpt-set: ${envs}
---
apiVersion: kpt.dev/v1
kind: Kptfile
metadata: {name: p}
`
	krmtest.Run(t, ListDefinition, []krmtest.Case{
		{Name: "part", File: file, Reports: "Name: project, Value: my-app, Type: str, Count: 1"},
		{Name: "twice", File: file, Reports: "Name: name, Value: web, Type: str, Count: 2"},
		{Name: "number", File: file, Reports: "Name: count, Value: 3, Type: int, Count: 1"},
		{Name: "list", File: file, Reports: "Name: envs, Value: [a, b], Type: array, Count: 1"},
		{Name: "by evidence", Exception: true, File: widget + "a: x-my-web # kpt-set: ${a}-${b}\nb: x # kpt-set: ${a}\n", Reports: "Name: b, Value: my-web,"},
		{Name: "of the Kptfile", Reports: "Name: unused, Value: x, Type: str, Count: 0",
			File: "{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: p}, pipeline: {mutators: [{image: apply-setters, configMap: {unused: x}}]}}\n"},
		{Name: "secret", Exception: true, Reports: "Name: pin, Value: [redacted],",
			File: "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  url: db://u:42@h # kpt-set: db://u:${pin}@h\n"},
		{Name: "none", File: widget, Error: "no setters are found"},
	})
}
