package ensurenamesubstring

import (
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

var prefix = krmtest.ConfigMap("{prepend: p-}")

// inPlace leaves out the release from which every call departs.
var inPlace = builtin.Definition{ID: Definition.ID, Releases: Definition.Releases[:1], KRM: Definition.KRM}

func TestFilesStay(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "v0.2.1", Since: "v0.2.1", Exception: true, Config: prefix, File: marked(object("v1", "Secret", "^s")), Reports: "in its file"},
	})
}

// marked returns a case's file in which each "^" is where the prefix goes.
func marked(documents ...string) string {
	var file strings.Builder
	for line := range strings.Lines(strings.Join(documents, "---\n")) {
		file.WriteString("<" + strings.ReplaceAll(line, "^", "") + ">" + strings.ReplaceAll(line, "^", "p-"))
	}
	return file.String()
}

func object(apiVersion, kind, metadata string, lines ...string) string {
	return strings.Join(append([]string{"apiVersion: " + apiVersion, "kind: " + kind, "metadata: {name: " + metadata + "}"}, lines...), "\n") + "\n"
}

func TestNames(t *testing.T) {
	secret := marked(object("v1", "Secret", "^s"))
	krmtest.Run(t, inPlace, []krmtest.Case{
		{Name: "prepend", Config: prefix, File: marked(
			object("v1", "Secret", "^s"), object("v1", "Secret", "has-p-already"), object("v1", "Namespace", "ns"), object("kpt.dev/v1", "Kptfile", "k"),
			object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "c"), object("apiregistration.k8s.io/v1", "APIService", "a"))},
		{Name: "append", Config: krmtest.Config(configKind, "substring: -s\neditMode: append"),
			File: "apiVersion: v1\nkind: Secret\n<metadata: {name: a}\n>metadata: {name: a-s}\n"},
		{Name: "additional fields", Config: krmtest.Config(configKind, "substring: p-\nadditionalNameFields: [{kind: Widget, path: spec/a}, {path: spec/b}]"),
			File: marked(object("x.io/v1", "Widget", "^w", "spec: {a: ^a, b: p-b, c: c}"), object("x.io/v1", "Other", "^o", "spec: {a: a}"))},
		{Name: "twins", Config: prefix, File: marked(object("v1", "Secret", "s"), object("v1", "Secret", "s, namespace: default")), Error: "same identity"},
		{Name: "two modes", Config: krmtest.ConfigMap("{prepend: a, append: b}"), File: secret, Error: "want one key"},
		{Name: "unknown key", Config: krmtest.ConfigMap("{prefix: a}"), File: secret, Error: "neither prepend nor append"},
		{Name: "unknown mode", Exception: true, Config: krmtest.Config(configKind, "substring: a\neditMode: x"), File: secret, Error: "neither"},
		{Name: "no substring", Config: krmtest.Config(configKind, ""), File: secret, Error: "substring is empty"},
		{Name: "no config", File: secret, Error: "has no config"},
	})
}

func TestReferences(t *testing.T) {
	const rbac = "rbac.authorization.k8s.io/v1"
	krmtest.Run(t, inPlace, []krmtest.Case{
		{Name: "pods", Config: prefix, File: marked(
			object("v1", "ConfigMap", "^c"), object("v1", "Secret", "^s"), object("v1", "ServiceAccount", "^a", "imagePullSecrets: [{name: ^s}]"),
			object("v1", "PersistentVolumeClaim", "^v"), object("scheduling.k8s.io/v1", "PriorityClass", "^high"),
			object("apps/v1", "Deployment", "^d", "spec:", "  template:", "    spec:",
				"      serviceAccountName: ^a", "      priorityClassName: ^high",
				"      volumes: [{configMap: {name: ^c}}, {secret: {secretName: ^s}}, {persistentVolumeClaim: {claimName: ^v}}]",
				"      initContainers: [{envFrom: [{configMapRef: {name: s}}, {secretRef: {name: ^s}}]}]"),
			object("batch/v1", "CronJob", "^j", "spec: {jobTemplate: {spec: {template: {spec: {imagePullSecrets: [{name: ^s}]}}}}}"),
			object("autoscaling/v2", "HorizontalPodAutoscaler", "^h", "spec: {scaleTargetRef: {name: ^d}}"))},
		{Name: "namespaces", Config: prefix, File: marked(
			object("v1", "ConfigMap", "^c, namespace: one"),
			object("v1", "Pod", "^near, namespace: one", "spec: {volumes: [{configMap: {name: ^c}}]}"),
			object("v1", "Pod", "^far, namespace: two", "spec: {volumes: [{configMap: {name: c}}]}"))},
		{Name: "traffic", Config: prefix, File: marked(
			object("v1", "Service", "^web, namespace: one"), object("v1", "Secret", "^tls, namespace: one"),
			object("networking.k8s.io/v1", "Ingress", "^i, namespace: one, annotations: {nginx.ingress.kubernetes.io/auth-secret: ^tls}",
				"spec: {tls: [{secretName: ^tls}], rules: [{http: {paths: [{backend: {service: {name: ^web}}}]}}]}"),
			object("apiregistration.k8s.io/v1", "APIService", "a", "spec: {service: {name: ^web}}"),
			object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "^m", "webhooks:",
				"- clientConfig: {service: {name: ^web, namespace: one}}", "- clientConfig: {service: {name: web, namespace: two}}"))},
		{Name: "storage", Config: prefix, File: marked(
			object("storage.k8s.io/v1", "StorageClass", "^fast"), object("v1", "PersistentVolume", "^v", "spec: {storageClassName: ^fast}"),
			object("v1", "PersistentVolumeClaim", "^c, namespace: one", "spec: {storageClassName: ^fast, volumeName: ^v}"))},
		{Name: "access", Config: prefix, File: marked(
			object("v1", "ServiceAccount", "^bot, namespace: two"), object("v1", "Secret", "^s, namespace: one"),
			object(rbac, "Role", "^view, namespace: one", "rules: [{resourceNames: [^s, other]}]"),
			object(rbac, "RoleBinding", "^own, namespace: one", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ^view}",
				"subjects: [{kind: ServiceAccount, name: ^bot, namespace: two}]"),
			object(rbac, "RoleBinding", "^stock, namespace: one", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}"))},
		{Name: "subject gains its namespace", Config: prefix, File: marked(
			object("v1", "ServiceAccount", "^bot, namespace: two"), object(rbac, "ClusterRoleBinding", "^b")) +
			"<subjects: [{kind: ServiceAccount, name: bot}]\n>subjects: [{kind: ServiceAccount, name: p-bot, namespace: two}]\n"},
		{Name: "ambiguous, from a resource that keeps its name", Config: prefix, File: marked(
			object("v1", "Service", "^web, namespace: one"), object("v1", "Service", "^web, namespace: two"),
			object("apiregistration.k8s.io/v1", "APIService", "a", "spec: {service: {name: web}}"))},
		{Name: "by kind and name", Exception: true, Config: prefix, File: marked(
			object("apps/v1", "Deployment", "^web, namespace: one"), object("x.io/v1", "ClusterIssuer", "^ca"),
			object("x.io/v1", "Widget", "^w, namespace: one", "refs:",
				"- {apiVersion: apps/v1, kind: Deployment, name: ^web}", "- {kind: Deployment, name: ^web, namespace: one}", "- {kind: ClusterIssuer, name: ^ca}",
				"- {kind: Deployment, name: web, namespace: two}", "- {kind: Deployment, name: web, group: x.io}", "- {kind: Service, name: web}", "- {name: web}"),
			object("kpt.dev/v1", "Kptfile", "k", "pipeline: {mutators: [{selectors: [{kind: ClusterIssuer, name: ca}]}]}"))},
		{Name: "by where it stands", Exception: true, Config: prefix, File: marked(
			object("v1", "Service", "^web"), object("v1", "ServiceAccount", "^a"), object("v1", "ConfigMap", "^c", "data: {serviceAccountName: a}"),
			object("gateway.networking.k8s.io/v1", "Gateway", "^g"),
			object("gateway.networking.k8s.io/v1", "HTTPRoute", "^r", "spec: {parentRefs: [{name: ^g}], rules: [{backendRefs: [{name: ^web}]}]}"),
			object("x.io/v1", "Rollout", "^r", "spec: {template: {spec: {serviceAccountName: ^a, volumes: [{name: c, configMap: {name: ^c}}]}}}"))},
		{Name: "by the end of its kind", Exception: true, Config: prefix, File: marked(
			object("x.io/v1", "ComputeNetwork", "^main"),
			object("x.io/v1", "ComputeRouter", "^r", "spec: {networkRef: {name: ^main}, workRef: {name: main}, projectRef: {name: main}}"))},
		{Name: "a user is no account", Exception: true, Config: prefix, File: marked(
			object("v1", "ServiceAccount", "^bot"), object(rbac, "ClusterRoleBinding", "^b", "subjects: [{kind: User, name: bot}]"))},
	})
}

func TestDependsOn(t *testing.T) {
	pod := func(name, on string) string {
		return object("v1", "Pod", name+", annotations: {config.kubernetes.io/depends-on: "+on+"}")
	}
	krmtest.Run(t, inPlace, []krmtest.Case{
		{Name: "renamed", Config: prefix, File: marked(
			object("v1", "Secret", "^s, namespace: one"), object("v1", "Node", "^host"),
			pod("^a", "/namespaces/one/Secret/^s"), pod("^b", "/Node/^host"), pod("^c", "/Node/other"))},
		{Name: "a list, and a holder that keeps its name", Exception: true, Config: prefix, File: marked(
			object("v1", "Secret", "^s, namespace: one"), object("v1", "Node", "^host"),
			pod("^a", "'/namespaces/one/Secret/^s, /Node/^host,/namespaces/two/Secret/s'"), pod("p-d", "/Node/^host"))},
		{Name: "not renamed", Exception: true, Config: prefix, File: marked(object("v1", "Namespace", "one"), pod("^a", "/Namespace/one"))},
	})
}

func TestGenerateName(t *testing.T) {
	job := func(before, after string) string {
		return "apiVersion: batch/v1\nkind: Job\n<metadata: {generateName: " + before + "}\n>metadata: {generateName: " + after + "}\n"
	}
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "prepend", Exception: true, Config: krmtest.ConfigMap("{prepend: prod-}"), File: job("load-", "prod-load-")},
		{Name: "append", Exception: true, Config: krmtest.ConfigMap("{append: -prod}"), File: job("load-", "load-prod-")},
		{Name: "append with no dash", Exception: true, Config: krmtest.ConfigMap("{append: -prod}"), File: job("load", "load-prod")},
		{Name: "once", Exception: true, Config: krmtest.ConfigMap("{append: -prod}"), File: job("load-prod-", "load-prod-")},
	})
}
