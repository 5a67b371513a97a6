package setlabels

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n"

const second = "v0.2.0"

var labels = krmtest.ConfigMap("{tier: db, app: new}")

func TestPlaces(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "service", Config: labels, File: `
apiVersion: v1
kind: Service
metadata:
  name: s
>  labels:
>    app: new
>    tier: db
spec:
<  selector: {app: old}
>  selector: {app: new, tier: db}
`},
		{Name: "no selector is made", Exception: true, Config: labels, File: `
{apiVersion: v1, kind: Service, metadata: {name: none, labels: {app: new, tier: db}}}
---
{apiVersion: v1, kind: Service, metadata: {name: empty, labels: {app: new, tier: db}}, spec: {selector: {}}}
---
{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: s, labels: {app: new, tier: db}}}
---
{apiVersion: apigateway.example.org/v1, kind: Deployment, metadata: {name: d, labels: {app: new, tier: db}}}
`},
		{Name: "affinity follows the pods", Exception: true, Config: krmtest.ConfigMap("{app: new}"), File: `
apiVersion: v1
kind: Pod
<metadata: {name: p, labels: {app: old}}
>metadata: {name: p, labels: {app: new}}
spec:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
<      - labelSelector: {matchLabels: {app: old}}
>      - labelSelector: {matchLabels: {app: new}}
      - labelSelector: {matchLabels: {app: other}}
<      - labelSelector: {matchExpressions: [{key: app, operator: In, values: [old, other]}]}
>      - labelSelector: {matchExpressions: [{key: app, operator: In, values: [new, other]}]}
`},
		{Name: "stateful set", Since: second, Config: krmtest.ConfigMap("{app: new}"), File: `
apiVersion: apps/v1
kind: StatefulSet
metadata:
<  labels: {app: 'old'} # mine
>  labels: {app: 'new'} # mine
  name: s
spec:
  volumeClaimTemplates:
  - metadata:
      name: data
>      labels:
>        app: new
  template:
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector: {matchLabels: {app: old}}
      topologySpreadConstraints:
<      - labelSelector: {matchLabels: {app: old}}
>      - labelSelector: {matchLabels: {app: new}}
      - labelSelector: {matchLabels: {other: x}}
>    metadata:
>      labels:
>        app: new
>  selector:
>    matchLabels:
>      app: new
`},
		{Name: "selectors that gain no key", Since: second, Config: labels, File: `
apiVersion: batch/v1
kind: CronJob
metadata: {name: c, labels: {app: new, tier: db}}
spec:
  jobTemplate:
<    metadata: {labels: {app: old}}
>    metadata: {labels: {app: new, tier: db}}
    spec:
<      selector: {matchLabels: {app: old}}
>      selector: {matchLabels: {app: new}}
      template:
<        metadata: {labels: {app: old}}
>        metadata: {labels: {app: new, tier: db}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: j, labels: {app: new, tier: db}}
spec: {parallelism: 1}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: p, labels: {app: new, tier: db}}
<spec: {selector: {matchLabels: {app: old}}}
>spec: {selector: {matchLabels: {app: new}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: n1, labels: {app: new, tier: db}}
spec:
  podSelector: {}
<  ingress: [{from: [{podSelector: {matchLabels: {app: old}}}]}]
>  ingress: [{from: [{podSelector: {matchLabels: {app: new}}}]}]
<  egress: [{to: [{podSelector: {matchLabels: {tier: old}}}]}]
>  egress: [{to: [{podSelector: {matchLabels: {tier: db}}}]}]
`},
		{Name: "no kind", Exception: true, Config: krmtest.ConfigMap("{a: b}"), File: "resources: [app.yaml]\n>metadata:\n>  labels:\n>    a: b\n"},
		{Name: "local config", Since: second, Config: labels, File: secret + "  annotations: {config.kubernetes.io/local-config: \"true\"}\n"},
		{Name: "aliases stay", Exception: true, Config: labels, File: `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: d
  labels: &labels
    app: new
>    tier: db
spec:
  selector: {matchLabels: *labels}
  template: {metadata: {labels: *labels}}
`},
		{Name: "null labels", Exception: true, Config: labels, File: secret + "  labels:\n>    app: new\n>    tier: db\n"},
		{Name: "labels are a list", Config: labels, File: secret + "  labels: [a]\n", Error: "Secret s: metadata.labels: want a mapping"},
	})
}

func TestConfig(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "typed", Config: krmtest.Config(configKind, `labels: {v: "1"}`), File: secret + ">  labels:\n>    v: \"1\"\n"},
		{Name: "number in a ConfigMap", Config: krmtest.ConfigMap(`{v: 1}`), File: secret + ">  labels:\n>    v: \"1\"\n"},
		{Name: "number in a SetLabels", Since: second, Config: krmtest.Config(configKind, `labels: {v: 1}`), File: secret, Error: "want string, found number"},
		{Name: "list", Config: krmtest.Config(configKind, `labels: [a]`), File: secret, Error: "labels: want a mapping"},
		{Name: "other kind", Config: krmtest.Config("Other", ""), File: secret, Error: "want a v1 ConfigMap or"},
		{Name: "none", Since: second, File: secret, Error: "no labels are given"},
		{Name: "empty configMap", Config: krmtest.ConfigMap("{}"), File: secret, Error: "no labels are given"},
		{Name: "empty file", Since: second, Config: krmtest.Config(configKind, "labels: {}"), File: secret, Reports: "has no labels warning"},
		{Name: "none, and nothing to label", Since: second},
	})
}

func TestAsKustomize(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "selectors gain keys", Before: second, Config: krmtest.ConfigMap("{a: b}"), File: `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: p, labels: {a: b}}
<spec: {selector: {matchLabels: {app: x}}}
>spec: {selector: {matchLabels: {app: x, a: b}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: j, labels: {a: b}}
<spec: {parallelism: 1}
>spec: {parallelism: 1, template: {metadata: {labels: {a: b}}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: d, labels: {a: b}}
spec:
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
<    spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [labelSelector: {matchLabels: {app: x}}]}}}
>    spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [labelSelector: {matchLabels: {app: x, a: b}}]}}}
`},
		{Name: "local config", Before: second, Config: krmtest.ConfigMap("{a: b}"),
			File: secret + "  annotations: {config.kubernetes.io/local-config: \"true\"}\n>  labels:\n>    a: b\n"},
		{Name: "additional fields", Before: second, File: secret + ">  labels:\n>    a: b\n>extra:\n>  a: b\n",
			Config: krmtest.Config("SetLabelConfig", "labels: {a: b}\nadditionalLabelFields: [{kind: Secret, path: extra, create: true}, {kind: Pod, path: other, create: true}]")},
		{Name: "empty file", Before: second, Config: krmtest.Config(configKind, "labels: {}"), File: secret, Error: "no labels are given"},
	})
}
