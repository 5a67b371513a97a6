package ensurenamesubstring

import (
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
)

// reference is a field that names a resource of another type.
type reference struct {
	fieldspec.Rule
	to        krm.Type
	isRoleRef bool
}

// referenceTable holds references by the kind that has them. They are the ones
// that the release's kustomize knows.
type referenceTable map[string][]reference

var referencesByKind = sync.OnceValue(func() referenceTable {
	table := referenceTable{}
	table.addPods()
	table.addTraffic()
	table.addStorage()
	table.addAccess()
	for _, scaled := range []string{"Deployment", "ReplicationController", "ReplicaSet", "StatefulSet"} {
		table.add(kind("HorizontalPodAutoscaler"), kind(scaled), "spec/scaleTargetRef/name")
	}
	table.add(kind("Node"), core("ConfigMap"), "spec/configSource/configMap")
	return table
})

func kind(name string) krm.Type { return krm.Type{Kind: name} }
func core(name string) krm.Type { return krm.Type{Version: "v1", Kind: name} }

func (t referenceTable) add(from, to krm.Type, paths ...string) {
	for _, path := range paths {
		t[from.Kind] = append(t[from.Kind], reference{fieldspec.Existing(from, path), to, strings.HasPrefix(path, "roleRef/")})
	}
}

func (t referenceTable) addPods() {
	const template = "spec/template/spec/"
	for owner, spec := range map[krm.Type]string{
		core("Pod"): "spec/", kind("CronJob"): "spec/jobTemplate/" + template,
		kind("Deployment"): template, kind("DaemonSet"): template, kind("StatefulSet"): template,
		kind("Job"): template, kind("ReplicaSet"): template, kind("ReplicationController"): template,
	} {
		if owner.Kind != "ReplicationController" {
			t.add(owner, core("ConfigMap"), spec+"volumes/configMap/name", spec+"volumes/projected/sources/configMap/name")
			t.add(owner, core("Secret"), spec+"volumes/secret/secretName", spec+"volumes/projected/sources/secret/name",
				spec+"imagePullSecrets/name")
			for _, containers := range []string{spec + "containers/", spec + "initContainers/"} {
				t.add(owner, core("ConfigMap"), containers+"env/valueFrom/configMapKeyRef/name", containers+"envFrom/configMapRef/name")
				t.add(owner, core("Secret"), containers+"env/valueFrom/secretKeyRef/name", containers+"envFrom/secretRef/name")
			}
		}
		if owner.Kind != "ReplicaSet" {
			t.add(owner, core("ServiceAccount"), spec+"serviceAccountName")
			t.add(owner, core("PersistentVolumeClaim"), spec+"volumes/persistentVolumeClaim/claimName")
			t.add(owner, krm.Type{Group: "scheduling.k8s.io", Version: "v1", Kind: "PriorityClass"}, spec+"priorityClassName")
		}
	}
	t.add(kind("PodTemplate"), core("ConfigMap"), "template/spec/volumes/configMap/name")
	t.add(krm.Type{Group: "serving.knative.dev", Version: "v1", Kind: "Service"}, core("Secret"),
		template+"containers/env/valueFrom/secretKeyRef/name")
}

func (t referenceTable) addTraffic() {
	const annotation = `metadata/annotations/`
	const nginx = annotation + `nginx.ingress.kubernetes.io\/`
	ingress, service := kind("Ingress"), core("Service")
	t.add(ingress, core("ConfigMap"), nginx+"fastcgi-params-configmap")
	t.add(ingress, core("Secret"), "spec/tls/secretName", nginx+"auth-secret", nginx+"auth-tls-secret",
		annotation+`ingress.kubernetes.io\/auth-secret`)
	t.add(ingress, service, "spec/backend/serviceName", "spec/defaultBackend/service/name",
		"spec/rules/http/paths/backend/serviceName", "spec/rules/http/paths/backend/service/name")
	t.add(krm.Type{Group: "apps", Kind: "StatefulSet"}, service, "spec/serviceName")
	t.add(krm.Type{Group: "apiregistration.k8s.io", Kind: "APIService"}, service, "spec/service/name")
	for _, webhooks := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		t.add(krm.Type{Group: "admissionregistration.k8s.io", Kind: webhooks}, service, "webhooks/clientConfig/service")
	}
}

func (t referenceTable) addStorage() {
	class := krm.Type{Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"}
	t.add(kind("StorageClass"), core("Secret"),
		"parameters/secretName", "parameters/adminSecretName", "parameters/userSecretName", "parameters/secretRef")
	t.add(kind("PersistentVolume"), core("Secret"), "spec/azureFile/secretName")
	t.add(kind("PersistentVolume"), class, "spec/storageClassName")
	t.add(kind("PersistentVolumeClaim"), class, "spec/storageClassName")
	t.add(kind("PersistentVolumeClaim"), core("PersistentVolume"), "spec/volumeName")
	t.add(kind("StatefulSet"), class, "spec/volumeClaimTemplates/spec/storageClassName")
}

func (t referenceTable) addAccess() {
	rbac := func(name string) krm.Type { return krm.Type{Group: "rbac.authorization.k8s.io", Kind: name} }
	for _, role := range []string{"Role", "ClusterRole"} {
		t.add(kind(role), core("ConfigMap"), "rules/resourceNames")
		t.add(kind(role), core("Secret"), "rules/resourceNames")
		t.add(rbac(role+"Binding"), rbac("ClusterRole"), "roleRef/name")
		t.add(rbac(role+"Binding"), core("ServiceAccount"), "subjects")
	}
	t.add(kind("ClusterRole"), core("PersistentVolume"), "rules/resourceNames")
	t.add(rbac("RoleBinding"), rbac("Role"), "roleRef/name")
	t.add(kind("ServiceAccount"), core("Secret"), "imagePullSecrets/name")
}
