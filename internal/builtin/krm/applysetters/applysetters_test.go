package applysetters

import (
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
