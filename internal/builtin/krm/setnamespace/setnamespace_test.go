package setnamespace

import (
	"slices"
	"testing"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const secret = `
apiVersion: v1
kind: Secret
<metadata: {name: s, namespace: old}
>metadata: {name: s, namespace: prod}
`

var prod = krmtest.ConfigMap("{namespace: prod}")

// recent has the releases from v0.4.
func recent() builtin.Definition {
	d := Definition
	d.Releases = d.Releases[slices.Index(d.Releases, "v0.4.1"):]
	return d
}

func TestFields(t *testing.T) {
	const binding = `
apiVersion: v1
kind: ServiceAccount
<metadata: {name: bot, namespace: old}
>metadata: {name: bot, namespace: prod}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: b, namespace: prod}
subjects:
`
	krmtest.Run(t, recent(), []krmtest.Case{
		{Name: "by scope", Config: prod, Reports: `"prod" in 3 fields`, File: `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: known
>  namespace: prod
---
apiVersion: example.org/v1
kind: Widget
<metadata: {name: has-one, namespace: 'old'} # why
>metadata: {name: has-one, namespace: 'prod'} # why
---
apiVersion: v1
kind: Node
metadata: {name: cluster-scoped, namespace: old}
---
apiVersion: v1
kind: Secret
metadata: {name: local, annotations: {config.kubernetes.io/local-config: "true"}}
---
apiVersion: v1
kind: Namespace
<metadata: {name: old}
>metadata: {name: prod}
`},
		{Name: "references", Config: prod, File: `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: b}
subjects:
- {kind: User, name: u}
<- {kind: ServiceAccount, name: bot, namespace: old}
>- {kind: ServiceAccount, name: bot, namespace: prod}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: a}
<spec: {service: {name: s}}
>spec: {service: {name: s, namespace: prod}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: c}
<spec: {conversion: {webhook: {clientConfig: {service: {namespace: old}}}}}
>spec: {conversion: {webhook: {clientConfig: {service: {namespace: prod}}}}}
`},
		{Name: "no service is invented", Exception: true, Config: prod, File: `
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: a}, spec: {group: g}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: c}, spec: {group: g}}
`},
		{Name: "subjects move", Before: "v0.4.5", Config: prod, File: binding + "<- {name: bot, namespace: old}\n>- {name: bot, namespace: prod}\n"},
		{Name: "subjects follow", Since: "v0.4.5", Exception: true, Config: prod, File: binding + `<- {kind: ServiceAccount, name: bot, namespace: old}
>- {kind: ServiceAccount, name: bot, namespace: prod}
<- {kind: User, name: "system:serviceaccount:old:bot"}
>- {kind: User, name: "system:serviceaccount:prod:bot"}
- {kind: ServiceAccount, name: bot, namespace: other}
`},
		{Name: "the cluster's own accounts stay", Exception: true, Config: prod, File: `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: b}
subjects: [{kind: ServiceAccount, name: coredns, namespace: kube-system}]
`},
		{Name: "newer and defined kinds", Exception: true, Config: prod, Reports: "scope of Gadget is not known, so no namespace is set on g", File: `
<{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h}}
>{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: h, namespace: prod}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: c}}
---
<{apiVersion: x.io/v1, kind: Widget, metadata: {name: w}}
>{apiVersion: x.io/v1, kind: Widget, metadata: {name: w, namespace: prod}}
---
{apiVersion: x.io/v1, kind: Gadget, metadata: {name: g}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.x.io}
spec: {group: x.io, scope: Namespaced, names: {kind: Widget}}
`},
		{Name: "further references", Exception: true, Config: prod, File: `
<{apiVersion: v1, kind: Namespace, metadata: {name: old}}
>{apiVersion: v1, kind: Namespace, metadata: {name: prod}}
---
<{apiVersion: v1, kind: Service, metadata: {name: s, namespace: old}}
>{apiVersion: v1, kind: Service, metadata: {name: s, namespace: prod}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: m
<  annotations: {config.kubernetes.io/depends-on: /Namespace/old}
>  annotations: {config.kubernetes.io/depends-on: /Namespace/prod}
webhooks:
<- clientConfig: {service: {name: s, namespace: old}}
>- clientConfig: {service: {name: s, namespace: prod}}
<  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: old}}
>  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: prod}}
- clientConfig: {service: {name: s, namespace: other}}
---
apiVersion: batch/v1
kind: CronJob
<metadata: {name: c, namespace: old}
>metadata: {name: c, namespace: prod}
<spec: {jobTemplate: {metadata: {namespace: old}, spec: {template: {metadata: {namespace: old}}}}}
>spec: {jobTemplate: {metadata: {namespace: prod}, spec: {template: {metadata: {namespace: prod}}}}}
---
apiVersion: x.io/v1
kind: Widget
metadata: {name: w, namespace: prod}
<refs: [{kind: Service, name: s, namespace: old}, {kind: Service, name: s}, {kind: Secret, name: s, namespace: old}]
>refs: [{kind: Service, name: s, namespace: prod}, {kind: Service, name: s}, {kind: Secret, name: s, namespace: old}]
template: {metadata: {namespace: other}}
`},
		{Name: "cluster-scoped origin", Since: "v0.4.5", Config: prod, File: `
apiVersion: example.org/v1
kind: Widget
metadata: {name: w, namespace: old, annotations: {internal.kpt.dev/upstream-identifier: example.org|Widget|~C|w}}
`},
		{Name: "malformed origin", Since: "v0.4.5", Exception: true, Config: prod, File: `
apiVersion: v1
kind: Secret
metadata:
  name: s
  annotations: {internal.kpt.dev/upstream-identifier: nonsense}
>  namespace: prod
`},
	})
}

func TestDependsOn(t *testing.T) {
	const targets = secret + `---
apiVersion: apps/v1
kind: Deployment
<metadata: {name: d, namespace: old}
>metadata: {name: d, namespace: prod}
---
apiVersion: v1
kind: Pod
metadata:
  name: p
  namespace: prod
  annotations:
`
	const key = "    config.kubernetes.io/depends-on: "
	moves := func(group, rest string) string {
		return targets + "<" + key + group + "/namespaces/old/" + rest + "\n>" + key + group + "/namespaces/prod/" + rest + "\n"
	}
	krmtest.Run(t, recent(), []krmtest.Case{
		{Name: "in the package", Config: prod, File: moves("apps", "Deployment/d")},
		{Name: "outside it", Config: prod, File: targets + key + "apps/namespaces/old/Deployment/other\n"},
		{Name: "several", Exception: true, Config: prod, File: targets +
			"<" + key + "apps/namespaces/old/Deployment/d, /namespaces/old/Secret/s,/namespaces/old/Secret/other\n" +
			">" + key + "apps/namespaces/prod/Deployment/d, /namespaces/prod/Secret/s,/namespaces/old/Secret/other\n"},
		{Name: "core group, earlier", Before: "v0.4.5", Exception: true, Config: prod, File: moves("", "Secret/s")},
		{Name: "core group", Since: "v0.4.5", Config: prod, File: moves("", "Secret/s")},
	})
}

func TestConfig(t *testing.T) {
	krmtest.Run(t, recent(), []krmtest.Case{
		{Name: "typed", Config: krmtest.Config(configKind, "namespace: prod"), File: secret},
		{Name: "package context", Config: "{apiVersion: v1, kind: ConfigMap, metadata: {name: kptfile.kpt.dev}, data: {name: prod}}", File: secret},
		{Name: "matcher, earlier", Before: "v0.4.5", Exception: true, Config: krmtest.ConfigMap("{namespace: prod, namespaceMatcher: old}"),
			File: secret + "---\n{apiVersion: v1, kind: Secret, metadata: {name: other, namespace: other}}\n"},
		{Name: "what is not matched gets no namespace", Exception: true, Config: krmtest.ConfigMap("{namespace: prod, namespaceMatcher: old}"),
			File: "{apiVersion: v1, kind: Secret, metadata: {name: none}}\n"},
		{Name: "matcher", Since: "v0.4.5", Config: krmtest.ConfigMap("{namespace: prod, namespaceMatcher: old}"), File: secret + `---
{apiVersion: v1, kind: Secret, metadata: {name: other, namespace: other}}
---
apiVersion: v1
kind: Secret
metadata:
  name: by-origin
  annotations: {internal.kpt.dev/upstream-identifier: "|Secret|old|by-origin"}
<  namespace: other
>  namespace: prod
`},
		{Name: "misspelt key", Since: "v0.4.5", Exception: true, Config: krmtest.ConfigMap("{namespce: prod}"), File: secret, Error: `"namespace" is missing`},
		{Name: "other kind", Since: "v0.4.5", Exception: true, Config: krmtest.Config("Other", ""), File: secret, Error: "want a v1 ConfigMap or"},
		{Name: "none, earlier", Before: "v0.4.5", File: secret, Error: "has no config"},
		{Name: "none", Since: "v0.4.5", Exception: true, File: secret, Error: "has no config"},
	})
}
