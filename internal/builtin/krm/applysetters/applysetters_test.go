package applysetters

import (
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const head = "apiVersion: example.org/v1\nkind: App\nmetadata:\n  name: app\n"

func TestScalars(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "type follows quoting", Config: krmtest.ConfigMap(`{n: "3", flag: "true", none: ""}`), Reports: "set 5 fields", File: head + `
<replicas: few # kpt-set: ${n}
>replicas: 3 # kpt-set: ${n}
<port: '1'   # kpt-set: ${n}
>port: '3'   # kpt-set: ${n}
<debug: false # kpt-set: ${flag}
>debug: true # kpt-set: ${flag}
<suffix: x # kpt-set: ${none}
>suffix: "" # kpt-set: ${none}
args:
<- --n=1 # kpt-set: --n=${n}
>- --n=3 # kpt-set: --n=${n}
other: 1 # kpt-set: ${other}
unspaced: 1 #kpt-set: ${n}
`},
		{Name: "text stays text", Config: krmtest.ConfigMap(`{v: "a: b # c"}`), File: head + `
<note: x # kpt-set: ${v}
>note: "a: b # c" # kpt-set: ${v}
`},
		{Name: "nulls", Config: krmtest.ConfigMap(`{v: x}`), File: head + `
blank: # kpt-set: ${v}
<spelt: null # kpt-set: ${v}
>spelt: x # kpt-set: ${v}
`},
		{Name: "block scalar", Config: krmtest.ConfigMap(`{v: "one\ntwo\n"}`), File: head + `
script: | # kpt-set: ${v}
<  old
>  one
>  two
`},
		{Name: "absent setter keeps its part", Config: krmtest.ConfigMap(`{tag: "2.0"}`), File: head + `
<image: reg.io/web:1.0 # kpt-set: ${registry}/${image}:${tag}
>image: reg.io/web:2.0 # kpt-set: ${registry}/${image}:${tag}
`},
		{Name: "absent setter cannot be read", Config: krmtest.ConfigMap(`{tag: "2.0"}`),
			File: head + "image: web # kpt-set: ${image}:${tag}\n", Error: "image: the config has no value for ${image}"},
		{Name: "absent setter is empty", Config: krmtest.ConfigMap(`{tag: "2.0"}`),
			File: head + "image: ':1' # kpt-set: ${image}:${tag}\n", Error: "${image}"},
		{Name: "labels stay strings", Exception: true, Config: krmtest.ConfigMap(`{rev: "4410027"}`), File: head + `
  labels:
<    rev: abc # kpt-set: ${rev}
>    rev: "4410027" # kpt-set: ${rev}
spec:
  selector:
<    rev: abc # kpt-set: ${rev}
>    rev: "4410027" # kpt-set: ${rev}
`},
	})
}

func TestStringsStayStrings(t *testing.T) {
	config := krmtest.ConfigMap(`{v: "1.10", off: "no", id: "0123", nil: "null", n: "3", list: "[--port, 80]"}`)
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "ConfigMap", Exception: true, Config: config, File: `
apiVersion: v1
kind: ConfigMap
metadata:
<  name: a # kpt-set: ${id}
>  name: "0123" # kpt-set: ${id}
<  namespace: a # kpt-set: ${off}
>  namespace: "no" # kpt-set: ${off}
data:
<  a: a # kpt-set: ${v}
>  a: "1.10" # kpt-set: ${v}
<  c: 1.10 # kpt-set: ${v}
>  c: "1.10" # kpt-set: ${v}
<  b: 1 # kpt-set: ${nil}
>  b: "null" # kpt-set: ${nil}
`},
		{Name: "pod", Exception: true, Config: config, File: `
apiVersion: v1
kind: Pod
metadata: {name: p}
spec:
<  priority: low # kpt-set: ${n}
>  priority: 3 # kpt-set: ${n}
  containers:
<  - args: [a] # kpt-set: ${list}
>  - args: [--port, "80"] # kpt-set: ${list}
    env:
<    - value: a # kpt-set: ${n}
>    - value: "3" # kpt-set: ${n}
`},
		{Name: "by a CRD", Exception: true, Config: config, File: head + `
<version: a # kpt-set: ${v}
>version: "1.10" # kpt-set: ${v}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.example.org}
spec:
  group: example.org
  names: {kind: App}
  versions: [{name: v1, schema: {openAPIV3Schema: {properties: {version: {type: string}}}}}]
`},
		{Name: "a number in local config", Config: config, File: `
apiVersion: v1
kind: ConfigMap
metadata: {name: a, annotations: {config.kubernetes.io/local-config: "true"}}
data:
<  replicas: 1 # kpt-set: ${n}
>  replicas: 3 # kpt-set: ${n}
`},
	})
}

func TestSplits(t *testing.T) {
	const both = " # kpt-set: ${project}-${name}\n"
	const project = "project: acme # kpt-set: ${project}\n"
	change := func(from, to, comment string) string { return "<a: " + from + comment + ">a: " + to + comment }
	name := func(value string) string { return krmtest.ConfigMap("{name: " + value + "}") }
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "one way", Config: name("my-logs"), File: head + change("acme-logs", "acme-my-logs", both)},
		{Name: "agrees with the config", Exception: true, Config: name("my-logs"), File: head + "a: acme-my-logs" + both},
		{Name: "agrees at the front", Exception: true, Config: name("cart"), File: head + "a: cart.eu.example.org # kpt-set: ${name}.${domain}\n"},
		{Name: "another field shows the other setter", Exception: true, Config: name("web"), File: head + project + change("acme-my-logs", "acme-web", both)},
		{Name: "another field shows the old value", Exception: true, Config: name("web"),
			File: head + change("acme-my-logs", "acme-web", both) + "<b: my-logs # kpt-set: ${name}\n>b: web # kpt-set: ${name}\n"},
		{Name: "the new value ends the old one", Exception: true, Config: name("logs"),
			File: head + project + change("acme-my-logs", "acme-logs", both) + "<b: my-logs # kpt-set: ${name}\n>b: logs # kpt-set: ${name}\n"},
		{Name: "the config comes before the package", Config: name("logs"), File: head + project + "a: acme-my-logs" + both, Reports: `suggest "acme-logs"`},
		{Name: "inferred from a second pattern", Exception: true, Config: name("web"), File: head + project + change("acme-my-logs", "acme-web", both) +
			"<b: my-logs-us-east # kpt-set: ${name}-${zone}\n>b: web-us-east # kpt-set: ${name}-${zone}\n"},
		{Name: "a Kptfile shows it", Exception: true, Config: name("web"), File: head + change("acme-my-logs", "acme-web", both) + `---
apiVersion: kpt.dev/v1
kind: Kptfile
metadata: {name: k}
pipeline: {mutators: [{image: "apply-setters:v0.2", configMap: {project: acme}}]}
`},
		{Name: "a repeated setter", Exception: true, Config: name("qa"), File: head + change("dev-my-app-dev", "qa-my-app-qa", " # kpt-set: ${name}-${app}-${name}\n")},
		{Name: "doubt that does not matter", Config: name("v2"), File: head + change("a/b/c:v1", "a/b/c:v2", " # kpt-set: ${registry}/${image}:${name}\n")},
		{Name: "doubt", Exception: true, Config: name("web"), File: head + "a: acme-my-logs" + both,
			Error: `could become "acme-web" or "acme-my-web"; add ${project} to the config`},
		{Name: "too many ways", Exception: true, Config: name("web"),
			File: head + "a: " + strings.Repeat("x", 200) + " # kpt-set: ${a}${b}${c}${d}${e}${f}${name}\n", Error: "too many ways"},
	})
}

func TestWarnings(t *testing.T) {
	config := krmtest.ConfigMap("{a: b, typo: c}")
	const set = head + "a: b # kpt-set: ${a}\n"
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "unused setter", Config: config, File: set, Reports: "comment with ${typo} warning"},
		{Name: "comment in a block", Config: config, File: set + "text: |\n  a: x # kpt-set: ${a}\n", Reports: "is text inside the value"},
		{Name: "comment on nothing", Config: config, File: set + "blank: # kpt-set: ${a}\n", Reports: "sets nothing"},
	})
}

func TestLists(t *testing.T) {
	const list = head + "zones: # kpt-set: ${zones}\n- a\n"
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "block", Config: krmtest.ConfigMap(`{zones: "[a, c]"}`), File: list + "<- b\n>- c\n"},
		{Name: "flow", Config: krmtest.ConfigMap(`{zones: "- a\n- c\n"}`), File: head + `
<zones: [a, b] # kpt-set: ${zones}
>zones: [a, c] # kpt-set: ${zones}
`},
		{Name: "filled", Config: krmtest.ConfigMap(`{zones: "- a\n"}`), File: head + `
<zones: [] # kpt-set: ${zones}
>zones: # kpt-set: ${zones}
>- a
`},
		{Name: "emptied", Config: krmtest.ConfigMap(`{zones: ""}`), File: head + `
<zones: # kpt-set: ${zones}
<- a
>zones: [] # kpt-set: ${zones}
`},
		{Name: "value is no list", Config: krmtest.ConfigMap(`{zones: a}`), File: list, Error: "must be a YAML list"},
		{Name: "value is no string", Exception: true, Config: krmtest.ConfigMap(`{zones: [b]}`), File: list, Error: `"zones: |"`},
		{Name: "pattern has more", Config: krmtest.ConfigMap(`{zones: "[b]"}`),
			File: head + "zones: # kpt-set: x-${zones}\n- a\n", Error: "one setter and nothing else"},
	})
}

func TestNothingToSet(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "no match fails", Before: "v0.2.0", Config: krmtest.ConfigMap(`{a: b}`), File: head, Error: "names a setter"},
		{Name: "no setter fails", Before: "v0.2.0", Config: krmtest.ConfigMap(`{}`), File: head, Error: "names a setter"},
		{Name: "no match passes", Since: "v0.2.0", Config: krmtest.ConfigMap(`{a: b}`), File: head},
		{Name: "no config passes", Since: "v0.2.0", File: head},
		{Name: "a field already set is a match", Config: krmtest.ConfigMap(`{a: b}`), File: head + "a: b # kpt-set: ${a}\n"},
	})
}
