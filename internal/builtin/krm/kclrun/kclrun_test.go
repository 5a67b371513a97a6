package kclrun

import (
	"fmt"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/kcltest"
	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

func config(source, more string) string {
	return fmt.Sprintf("apiVersion: krm.kcl.dev/v1alpha1\nkind: KCLRun\nmetadata: {name: run}\nspec: {source: %q, %s}\n", source, more)
}

const label = `items = [i | {metadata.labels.team = option("params").team} for i in option("items")]`

func TestKCLRun(t *testing.T) {
	kcltest.Use(t)
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "changes only what it is asked to", Config: config(label, "params: {team: shop}"), File: `
kind: Deployment # stays
apiVersion: apps/v1
metadata:
  name: web
>  labels:
>    team: shop
spec: {weight: 1.0, mode: 0644, since: 2001-01-01, none: null, empty: {}}
`},
		{Name: "keeps what does not match", Exception: true, Config: config(label, "params: {team: shop}, matchConstraints: {resourceRules: [{kinds: [B]}]}"), File: `
apiVersion: v1
kind: A
metadata:
  name: a
---
apiVersion: v1
kind: B
metadata:
  name: b
>  labels:
>    team: shop
`},
		{Name: "keeps private keys", Exception: true, Config: config(`items = option("resource_list").items`, ""), File: `
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  _helpers.tpl: text
  other: text
`},
		{Name: "prints", Config: config("print('hello')\nitems = option('items')", ""), File: "\napiVersion: v1\nkind: A\nmetadata: {name: a}\n", Reports: "hello"},
		{Name: "fails", Config: config("assert False, 'no good'", ""), File: "\napiVersion: v1\nkind: A\nmetadata: {name: a}\n", Error: "spec.source:1: no good"},
		{Name: "no items", Config: config("a = 1", ""), File: "\napiVersion: v1\nkind: A\nmetadata: {name: a}\n", Error: "the output has no items"},
		{Name: "wrong config", Config: krmtest.ConfigMap("{source: a}"), File: "\napiVersion: v1\nkind: A\nmetadata: {name: a}\n", Error: "KCLRun with a spec.source"},
	})
}
