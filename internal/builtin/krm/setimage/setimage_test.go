package setimage

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

func pod(before, after string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n<  - image: " + before + "\n>  - image: " + after + "\n"
}

func TestRewrite(t *testing.T) {
	const both = "web:1@sha256:aa"
	config := krmtest.ConfigMap
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "tag", Config: config(`{name: web, newTag: "2"}`), File: pod("web:1 # why", "web:2 # why")},
		{Name: "name keeps tag", Config: config(`{name: "reg:5000/web", newName: api}`), File: pod("reg:5000/web:1", "api:1")},
		{Name: "port is no tag", Config: config(`{name: "reg:5000/web", newTag: v2}`), File: pod("reg:5000/web", "reg:5000/web:v2")},
		{Name: "digest replaces tag", Config: config(`{name: web, digest: "sha256:bb"}`), File: pod("web:1", "web@sha256:bb")},
		{Name: "tag replaces digest", Config: config(`{name: web, newTag: v2}`), File: pod("web@sha256:aa", "web:v2")},
		{Name: "other image", Config: config(`{name: web, newTag: v2}`), File: pod("web2:1", "web2:1")},
		{Name: "name is a pattern", Config: config(`{name: "w.*b", newTag: v2}`), File: pod("web", "web:v2")},
		{Name: "tag and digest match", Before: "v0.2.0", Exception: true, Config: config(`{name: web, newName: api}`), File: pod(both, "api:1@sha256:aa")},
		{Name: "tag and digest are kept", Since: "v0.2.0", Config: config(`{name: web, newName: api}`), File: pod(both, "api:1@sha256:aa")},
		{Name: "setting both fails", Before: "v0.2.0", Config: config(`{name: web, newTag: "1", digest: "sha256:aa"}`), Error: "not both"},
		{Name: "setting both", Since: "v0.2.0", Config: config(`{name: web, newTag: "1", digest: "sha256:aa"}`), File: pod("web", both)},
		{Name: "suffix", Since: "v0.2.0", Config: krmtest.Config(configKind, "image: {name: web, newName: api, tagSuffix: -rc}"), File: pod("web:1", "api:1-rc")},
		{Name: "no name", Config: config(`{newTag: v2}`), Error: `"name" must say`},
		{Name: "no change", Config: config(`{name: web}`), Error: "at least one of"},
		{Name: "unknown key", Since: "v0.2.0", Config: config(`{name: web, newTag: v2, tag: x}`), Error: `unknown field "tag"`},
		{Name: "bad pattern", Config: config(`{name: "(", newTag: v2}`), File: pod("web", "web"), Error: "regular expression"},
		{Name: "no config", Error: "has no config"},
	})
}

func TestPlaces(t *testing.T) {
	const job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\n"
	const before = "spec: {template: {spec: {initContainers: [{image: 'web'}]}}}\n"
	const after = "spec: {template: {spec: {initContainers: [{image: 'web:v2'}]}}}\n"
	const cronJob = "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: c}\nspec:\n  jobTemplate:\n"
	retag := krmtest.ConfigMap("{name: web, newTag: v2}")
	const edit = "<" + before + ">" + after
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "deployment", Config: retag, File: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: d}\n" + edit},
		{Name: "job", Before: "v0.2.0", Config: retag, File: job + edit},
		{Name: "job, later", Since: "v0.2.0", Exception: true, Config: retag, File: job + edit},
		{Name: "cron job", Exception: true, Config: retag, File: cronJob + "<    " + before + ">    " + after},
		{Name: "custom resource", Exception: true, Config: retag, File: `
apiVersion: example.org/v1
kind: Cluster
metadata: {name: c}
spec:
  workers:
  - pod:
<      containers: [{image: web}, {image: {name: web}}]
>      containers: [{image: web:v2}, {image: {name: web}}]
<      volumes: [{image: {reference: 'web:1'}}]
>      volumes: [{image: {reference: 'web:v2'}}]
  logo: {image: web}
status: {containers: [{image: web}]}
`},
		{Name: "suffix is added once", Since: "v0.2.0", File: pod("web:1", "web:1-rc"),
			Config: krmtest.Config(configKind, "image: {name: web, newName: web, tagSuffix: -rc}")},
		{Name: "additional field", File: cronJob + "<    " + before + ">    " + after, Config: krmtest.Config(configKind,
			"image: {name: web, newTag: v2}\nadditionalImageFields:\n- kind: CronJob\n  path: spec/jobTemplate/spec/template/spec/initContainers[]/image")},
	})
}
