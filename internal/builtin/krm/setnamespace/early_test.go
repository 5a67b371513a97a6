package setnamespace

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const withAccount = `
<{apiVersion: v1, kind: ServiceAccount, metadata: {name: bot, namespace: old}}
>{apiVersion: v1, kind: ServiceAccount, metadata: {name: bot, namespace: prod}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: b}
subjects:
<- {kind: ServiceAccount, name: bot, namespace: old}
>- {kind: ServiceAccount, name: bot, namespace: prod}
`

func TestAsKustomize(t *testing.T) {
	const other = "- {kind: ServiceAccount, name: other, namespace: old}\n"
	cases := []krmtest.Case{
		{Name: "all but the cluster's kinds", Config: prod, File: `
<{apiVersion: x.io/v1, kind: Widget, metadata: {name: w, annotations: {config.kubernetes.io/local-config: "true"}}}
>{apiVersion: x.io/v1, kind: Widget, metadata: {name: w, annotations: {config.kubernetes.io/local-config: "true"}, namespace: prod}}
---
<{apiVersion: v1, kind: Namespace, metadata: {name: old}}
>{apiVersion: v1, kind: Namespace, metadata: {name: prod}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: c}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: b}
<subjects: [{kind: ServiceAccount, name: default}]
>subjects: [{kind: ServiceAccount, name: default, namespace: prod}]
`},
		{Name: "a newer cluster-scoped kind", Exception: true, Config: prod, File: "{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: c}}\n"},
		{Name: "kustomization", Exception: true, Config: prod, File: "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}\n"},
		{Name: "a subject follows its account", Before: "v0.2.0", Exception: true, Config: prod, File: withAccount + other},
		{Name: "a subject moves by name", Since: "v0.2.0", Config: prod, File: withAccount + other},
		{Name: "additional fields", File: secret + ">a:\n>  b: prod\n",
			Config: krmtest.Config("SetNamespaceConfig", "namespace: prod\nadditionalNamespaceFields: [{kind: Secret, path: a/b, create: true}]")},
		{Name: "matcher", Exception: true, Config: krmtest.ConfigMap("{namespace: prod, namespaceMatcher: old}"), File: secret, Error: "has no namespaceMatcher"},
		{Name: "no namespace", Config: krmtest.ConfigMap("{}"), File: secret, Error: "missing or empty"},
	}
	d := Definition
	d.Releases = d.Releases[:2]
	krmtest.Run(t, d, cases)
}

func TestReplacing(t *testing.T) {
	const (
		bare      = "---\n{apiVersion: v1, kind: Secret, metadata: {name: bare}}\n"
		elsewhere = "---\n{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: other}}\n"
		namespace = "---\n<{apiVersion: v1, kind: Namespace, metadata: {name: old}}\n>{apiVersion: v1, kind: Namespace, metadata: {name: prod}}\n"
	)
	matching := krmtest.ConfigMap("{namespace: prod, namespaceMatcher: old}")
	d := Definition
	d.Releases = d.Releases[2:4]
	krmtest.Run(t, d, []krmtest.Case{
		{Name: "the only one", Config: prod, File: withAccount + bare},
		{Name: "by the Namespace", Config: prod, File: secret + namespace + elsewhere},
		{Name: "by the matcher", Config: matching, File: secret + elsewhere + bare},
		{Name: "several", Exception: true, Config: prod, File: secret + elsewhere, Error: "uses old, other"},
		{Name: "both", Exception: true, Config: matching, File: secret + namespace, Error: "not both"},
		{Name: "none", Exception: true, Config: prod, File: bare, Error: "no resource has one"},
	})
}
