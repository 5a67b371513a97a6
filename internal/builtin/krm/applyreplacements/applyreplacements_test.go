package applyreplacements

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const (
	second = "v0.1.5"
	// values is a source, and the start of a target.
	values = `
apiVersion: v1
kind: ConfigMap
metadata: {name: values}
data:
  word: new
  digits: "5"
  number: 5
  url: a/b/c
  marked: new # kpt-set: ${word}
  list: [a, b]
---
apiVersion: example.org/v1
kind: App
metadata:
  name: app
  labels: {tier: web, rank: "2"}
`
)

func replacements(text string) string { return krmtest.Config(configKind, "replacements: ["+text+"]") }

// copying returns a config that copies a key of the ConfigMap to a field of the App.
func copying(key, field, options string) string {
	return replacements("{source: {name: values, fieldPath: data." + key + "}, " +
		"targets: [{select: {kind: App}, fieldPaths: ['" + field + "'], options: {" + options + "}}]}")
}

func TestValues(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "scalar", Config: copying("word", "a", ""), File: values + "<a: 'old' # why\n>a: 'new' # why\n"},
		{Name: "list", Config: copying("list", "a", ""), File: values + "<a: [x]\n>a: [a, b]\n"},
		{Name: "source's type", Before: second, Config: copying("digits", "a", ""), File: values + "<a: 1\n>a: \"5\"\n"},
		{Name: "source's number", Before: second, Config: copying("number", "a", ""), File: values + "<a: \"1\"\n>a: 5\n"},
		{Name: "target's type", Since: second, Config: copying("digits", "a", ""), File: values + "<a: 1\n>a: 5\n"},
		{Name: "target's string", Since: second, Config: copying("number", "a", ""), File: values + "<a: x\n>a: \"5\"\n"},
		{Name: "source's comment", Before: second, Config: copying("marked", "a", ""), File: values + "<a: old\n>a: new # kpt-set: ${word}\n"},
		{Name: "list into scalar fails", Since: second, Exception: true, Config: copying("list", "a", ""), File: values + "a: x\n", Error: "cannot put a list"},
		{Name: "part", Config: copying("word", "a", "delimiter: /, index: 1"), File: values + "<a: x/z\n>a: x/new\n"},
		{Name: "prefix", Config: copying("word", "a", "delimiter: /, index: -1"), File: values + "<a: x\n>a: new/x\n"},
		{Name: "suffix", Config: copying("word", "a", "delimiter: /, index: 9"), File: values + "<a: x\n>a: x/new\n"},
		{Name: "several parts", Config: copying("url", "a", "delimiter: /, index: 1"), File: values + "<a: x/y/z\n>a: x/a/b/c/z\n"},
		{Name: "several parts, again", Exception: true, Config: copying("url", "a", "delimiter: /, index: 1"), File: values + "a: x/a/b/c/z\n"},
		{Name: "prefix, again", Exception: true, Config: copying("word", "a", "delimiter: /, index: -1"), File: values + "a: new/x\n"},
		{Name: "suffix, again", Exception: true, Config: copying("word", "a", "delimiter: /, index: 9"), File: values + "a: x/new\n"},
		{Name: "long suffix, again", Exception: true, Config: copying("url", "a", "delimiter: /, index: 2"), File: values + "a: x/a/b/c\n"},
		{Name: "number into a variable", Before: second, Exception: true, Config: copying("number", "env.0.value", ""),
			File: values + "<env: [{value: x}]\n>env: [{value: \"5\"}]\n"},
		{Name: "part of a list", Config: copying("word", "a", "delimiter: /"), File: values + "a: [x]\n", Error: "a delimiter cannot"},
		{Name: "part of the source", Config: copying("url, options: {delimiter: /, index: 2}", "a", ""), File: values + "<a: x\n>a: c\n"},
		{Name: "no such part", Config: copying("url, options: {delimiter: /, index: 3}", "a", ""), File: values, Error: "has no part 3"},
		{Name: "missing source field", Config: copying("absent", "a", ""), File: values, Error: `"data.absent": missing`},
		{Name: "no sourceValue", Before: second, Config: replacements("{sourceValue: x, targets: []}"), Error: "has no sourceValue"},
		{Name: "sourceValue", Since: second, Config: replacements("{sourceValue: x, targets: [{select: {kind: App}, fieldPaths: [a]}]}"),
			File: values + "<a: old\n>a: x\n"},
	})
}

func TestPaths(t *testing.T) {
	const items = values + "items:\n<- {name: web, v: old}\n>- {name: web, v: new}\n"
	const unchanged, changed = "- {name: web2, v: old}\n", "<- {name: web2, v: old}\n>- {name: web2, v: new}\n"
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "missing is skipped", Before: second, Config: copying("word", "a.b", ""), File: values},
		{Name: "missing fails", Since: second, Config: copying("word", "a.b", ""), File: values, Error: `App app: field "a.b": not found`},
		{Name: "index", Config: copying("word", "items.0.v", ""), File: items + unchanged},
		{Name: "last", Before: second, Config: copying("word", "a.-", ""), File: values + "<a: [x, x]\n>a: [x, new]\n"},
		{Name: "exact test", Before: second, Config: copying("word", "items.[name=web].v", ""), File: items + unchanged},
		{Name: "exact before pattern", Since: second, Exception: true, Config: copying("word", "items.[name=web].v", ""), File: items + unchanged},
		{Name: "pattern test", Since: second, Config: copying("word", "items.[name=w.*].v", ""), File: items + changed},
		{Name: "part of a name", Since: second, Config: copying("word", "items.[name=we].v", ""), File: items + changed},
		{Name: "created beside a longer name", Since: second, Exception: true, Config: copying("word", "items.[name=web].v", "create: true"),
			File: values + "items:\n" + unchanged + ">- name: web\n>  v: new\n"},
		{Name: "created name is a string", Exception: true, Config: copying("word", "env.[name=1].value", "create: true"),
			File: values + ">env:\n>- name: \"1\"\n>  value: new\n"},
		{Name: "scalar item is created once", Exception: true, Config: copying("word", "a.[=z]", "create: true"), File: values + "a: [x, new]\n"},
		{Name: "no wildcard", Before: second, Config: copying("word", "items.*.v", ""), File: items, Error: "items is a list"},
		{Name: "wildcard", Since: second, Config: copying("word", "items.*.v", ""), File: items + changed},
		{Name: "scalar item", Config: copying("word", "a.[=z]", ""), File: values + "<a: [x, z]\n>a: [x, new]\n"},
		{Name: "dotted key", Config: copying("word", "a.[x.io/z]", ""), File: values + "<a: {x.io/z: old}\n>a: {x.io/z: new}\n"},
		{Name: "escaped dot", Config: copying("word", `a\.b`, ""), File: values + "<a.b: old\n>a.b: new\n"},
		{Name: "created", Config: copying("word", "spec.env.[name=A.B].value", "create: true"),
			File: values + ">spec:\n>  env:\n>  - name: A.B\n>    value: new\n"},
		{Name: "created by index", Since: second, Config: copying("word", "a.0", "create: true"), File: values + ">a:\n>- new\n"},
		{Name: "not created by index", Before: second, Config: copying("word", "a.0", "create: true"), File: values, Error: "cannot be created"},
		{Name: "index too high", Since: second, Config: copying("word", "a.2", ""), File: values + "a: [x]\n", Error: "has no item 2"},
		{Name: "created below a null", Exception: true, Config: copying("word", "a.b", "create: true"), File: values + "a:\n>  b: new\n"},
		{Name: "null annotations", Config: copying("word", "metadata.annotations.a", "create: true"), File: values + "  annotations:\n>    a: new\n"},
		{Name: "created from digits", Since: second, Config: copying("digits", "a", "create: true"), File: values + ">a: 5\n"},
		{Name: "created label", Since: second, Exception: true, Config: copying("digits", "spec.matchLabels.a", "create: true"),
			File: values + ">spec:\n>  matchLabels:\n>    a: \"5\"\n"},
		{Name: "file as source", File: values + "<a: x\n>a: " + krmtest.Path + "\n", Config: replacements(
			"{source: {name: app, fieldPath: 'metadata.annotations.[config.kubernetes.io/path]'}, targets: [{select: {kind: App}, fieldPaths: [a]}]}")},
	})
}

func TestSelectors(t *testing.T) {
	var cases []krmtest.Case
	for target, selected := range map[string]bool{
		"select: {group: example.org, version: v1, name: app}":          true,
		"select: {kind: App, namespace: default}":                       true,
		"select: {kind: App, namespace: other}":                         false,
		"select: {name: ap.}":                                           false,
		"select: {labelSelector: 'tier=web,rank>1'}":                    true,
		"select: {labelSelector: 'tier in (db, web), !gone'}":           true,
		"select: {kind: App, labelSelector: 'tier notin (web)'}":        false,
		"select: {kind: App, labelSelector: 'gone!=x,tier'}":            true,
		"select: {kind: App, annotationSelector: tier}":                 false,
		"select: {}, reject: [{kind: ConfigMap}]":                       true,
		"select: {kind: App}, reject: [{name: x, labelSelector: tier}]": false,
	} {
		c := krmtest.Case{Name: target, File: values + "a: old\n",
			Config: replacements("{source: {kind: ConfigMap}, targets: [{" + target + ", fieldPaths: [a]}]}")}
		if selected {
			c.File = values + "<a: old\n>a: values\n"
		}
		cases = append(cases, c)
	}
	krmtest.Run(t, Definition, cases)
}

func TestConfig(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "later replacements see new names", Config: replacements(
			"{source: {kind: Secret, fieldPath: type}, targets: [{select: {name: s}}]}, " +
				"{source: {name: t}, targets: [{select: {name: t}, fieldPaths: [seen]}]}"),
			File: "apiVersion: v1\nkind: Secret\ntype: t\n<metadata: {name: s}\n>metadata: {name: t}\n<seen: x\n>seen: t\n"},
		{Name: "no source matches", Config: replacements("{source: {kind: Pod}, targets: []}"), File: values, Error: "(kind Pod) matches no resource"},
		{Name: "two sources match", Config: replacements("{source: {version: v1}, targets: []}"), File: values, Error: "matches both"},
		{Name: "no targets", Config: replacements("{source: {kind: App}}"), File: values, Error: "needs a source and targets"},
		{Name: "no select", Config: replacements("{source: {kind: App}, targets: [{}]}"), File: values, Error: "targets[0]: needs a select"},
		{Name: "bad selector", Exception: true, Config: replacements("{source: {kind: App}, targets: [{select: {labelSelector: 'a b'}}]}"), File: values, Error: "cannot read"},
		{Name: "fieldPath in a target", Exception: true, Config: replacements("{source: {kind: App}, targets: [{select: {}, fieldPath: a}]}"), Error: "write fieldPaths"},
		{Name: "fieldPaths in a source", Exception: true, Config: replacements("{source: {fieldPaths: [a]}, targets: []}"), Error: "write fieldPath,"},
		{Name: "bad index", Config: copying("word", "a", "index: one"), File: values, Error: "want int"},
		{Name: "empty", Config: replacements(""), File: values, Reports: "no replacements"},
		{Name: "ConfigMap", Config: krmtest.ConfigMap("{}"), Error: "needs a configPath"},
	})
}

func TestNumbersStayNumbers(t *testing.T) {
	const service = values + "---\napiVersion: v1\nkind: Service\nmetadata: {name: s}\n"
	into := func(field string) string {
		return replacements("{source: {name: values, fieldPath: data.digits}, targets: [{select: {kind: Service}, fieldPaths: [" + field + "]}]}")
	}
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "integer", Before: second, Exception: true, Config: into("spec.ports.0.port"), File: service + "<spec: {ports: [{port: 1}]}\n>spec: {ports: [{port: 5}]}\n"},
		{Name: "placeholder", Exception: true, Config: into("spec.ports.0.targetPort"), File: service + "<spec: {ports: [{targetPort: x}]}\n>spec: {ports: [{targetPort: 5}]}\n"},
		{Name: "string", Config: into("spec.selector.a"), File: service + "<spec: {selector: {a: x}}\n>spec: {selector: {a: \"5\"}}\n"},
		{Name: "by its CRD", Before: second, Exception: true, Config: copying("digits", "a", ""), File: values + `<a: 1
>a: 5
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: apps.example.org}
spec: {group: example.org, names: {kind: App}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {a: {type: integer}}}}}]}
`},
	})
}

func TestDataInAString(t *testing.T) {
	inline := func(before, after string) string {
		return values + "<a: '" + before + "' # why\n>a: '" + after + "' # why\n"
	}
	cases := []krmtest.Case{
		{Name: "JSON", Config: copying("word", `a\.json.db.host`, ""), File: values + `a.json: |
  {
      "z":   1.50,
<      "db": {"host":"old", "port": 1}
>      "db": {"host":"new", "port": 1}
  }
`},
		{Name: "YAML", Config: copying("digits", "a.hosts.[name=b].port", ""), File: values + `a: |- # why
    # Hosts
    ---
    hosts:
       - {name: a, port: 1}

       - name: b   # the second
<         port: 2 # its port
>         port: 5 # its port
`},
		{Name: "folded", Config: copying("url", "a.b", ""), File: values + "a: >- # why\n  {\"a\": \"old\",\n<  \"b\": \"old\",\n>  \"b\": \"a/b/c\",\n  \"c\": 1}\n"},
		{Name: "quoted on two lines", Config: copying("word", "a.b", ""), File: values + "a: \"a: 1\\n\\\n<  b: old\\n\"\n>  b: new\\n\"\n"},
		{Name: "a string stays one", Config: copying("number", "a.b", ""), File: inline(`{"b":"x"}`, `{"b":"5"}`)},
		{Name: "a word for a number", Config: copying("word", "a.0", ""), File: inline(`[1,2]`, `["new",2]`)},
		{Name: "created", Config: copying("list", "a.b.c", "create: true"), File: inline(`{}`, `{"b": {"c": ["a", "b"]}}`)},
		{Name: "a part", Config: copying("word", "a.url", "delimiter: /, index: 1"), File: inline(`url: x/y`, `url: x/new`)},
		{Name: "nested", Config: copying("word", "a.b.c", ""), File: inline(`{"b": "{\"c\": \"old\"}"}`, `{"b": "{\"c\": \"new\"}"}`)},
		{Name: "same", Config: copying("word", "a.b", ""), File: values + "a: \"b:\\x20new\"\n"},
		{Name: "missing is skipped", Before: second, Config: copying("word", "a.c", ""), File: values + "a: 'b: 1'\n"},
		{Name: "missing fails", Since: second, Config: copying("word", "a.c", ""), File: values + "a: 'b: 1'\n", Error: "not found"},
		{Name: "source", Config: replacements("{source: {kind: App, fieldPath: a.b}, targets: [{select: {kind: App}, fieldPaths: [c]}]}"),
			File: values + "a: '{\"b\": \"new\"}'\n<c: old\n>c: new\n"},
	}
	for i := range cases {
		cases[i].Exception = true
	}
	krmtest.Run(t, Definition, append(cases,
		krmtest.Case{Name: "plain text", Config: copying("word", "a.b", ""), File: values + "a: words\n", Error: "a is a string that holds no mapping"},
		krmtest.Case{Name: "malformed", Config: copying("word", "a.b", ""), File: values + "a: '{\"b\": '\n", Error: "neither JSON nor YAML"},
		krmtest.Case{Name: "two documents", Config: copying("word", "a.b", ""), File: values + "a: \"b: 1\\n---\\nb: 2\"\n", Error: "several YAML documents"},
	))
}

func TestIndexSeesEdits(t *testing.T) {
	var data, many strings.Builder
	for i := range 100 {
		fmt.Fprintf(&data, "  k%d: v\n", i)
		many.WriteString("{source: {name: big, fieldPath: data.k0}, targets: []}, ")
	}
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "a new label", File: strings.Replace(values, "  labels: {tier: web,", "<  labels: {tier: web, rank: \"2\"}\n>  labels: {tier: new,", 1) + "<a: old\n>a: values\n", Config: replacements(
			"{source: {name: values, fieldPath: data.word}, targets: [{select: {kind: App}, fieldPaths: [metadata.labels.tier]}]}, " +
				"{source: {name: values}, targets: [{select: {labelSelector: tier=new}, fieldPaths: [a]}]}, " +
				"{source: {name: values}, targets: [{select: {labelSelector: tier=web}, fieldPaths: [metadata.name]}]}")},
		{Name: "a new key of a large source", Config: replacements(many.String() +
			"{source: {name: big}, targets: [{select: {name: big}, fieldPaths: [data.added], options: {create: true}}]}, " +
			"{source: {name: big, fieldPath: data.added}, targets: [{select: {name: big}, fieldPaths: [seen]}]}"),
			File: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: big}\n<seen: x\n>seen: big\ndata:\n" + data.String() + ">  added: big\n"},
	})
}
