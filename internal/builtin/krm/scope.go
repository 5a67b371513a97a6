package krm

import (
	"strings"
	"sync"
)

// Scope says whether resources of a type live in a namespace.
type Scope uint8

// The scopes.
const (
	UnknownScope Scope = iota
	Namespaced
	ClusterScoped
)

// Scope returns what the catalog's functions know of a type. They know the API
// of Kubernetes 1.21, so a later version such as autoscaling/v2 is unknown.
func (t Type) Scope() Scope { return scopes()[t] }

var scopes = sync.OnceValue(func() map[Type]Scope {
	const both = "v1 v1beta1"
	known := make(map[Type]Scope, 96)
	for _, api := range []struct{ group, versions, namespaced, clusterScoped string }{
		{"", "v1", "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodAttachOptions PodExecOptions " +
			"PodPortForwardOptions PodProxyOptions PodTemplate ReplicationController ResourceQuota Secret Service " +
			"ServiceAccount ServiceProxyOptions", "ComponentStatus Namespace Node NodeProxyOptions PersistentVolume"},
		{"admissionregistration.k8s.io", both, "", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"},
		{"apiextensions.k8s.io", both, "", "CustomResourceDefinition"},
		{"apiregistration.k8s.io", both, "", "APIService"},
		{"apps", "v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""},
		{"autoscaling", "v1", "Scale", ""},
		{"autoscaling", "v1 v2beta1 v2beta2", "HorizontalPodAutoscaler", ""},
		{"batch", "v1", "Job", ""},
		{"batch", both, "CronJob", ""},
		{"certificates.k8s.io", both, "", "CertificateSigningRequest"},
		{"coordination.k8s.io", both, "Lease", ""},
		{"discovery.k8s.io", both, "EndpointSlice", ""},
		{"events.k8s.io", both, "Event", ""},
		{"extensions", "v1beta1", "Ingress", ""},
		{"flowcontrol.apiserver.k8s.io", "v1beta1", "", "FlowSchema PriorityLevelConfiguration"},
		{"networking.k8s.io", "v1", "NetworkPolicy", ""},
		{"networking.k8s.io", both, "Ingress", "IngressClass"},
		{"node.k8s.io", both, "", "RuntimeClass"},
		{"policy", "v1beta1", "", "PodSecurityPolicy"},
		{"policy", both, "PodDisruptionBudget", ""},
		{"rbac.authorization.k8s.io", both, "Role RoleBinding", "ClusterRole ClusterRoleBinding"},
		{"scheduling.k8s.io", both, "", "PriorityClass"},
		{"storage.k8s.io", "v1beta1", "CSIStorageCapacity", ""},
		{"storage.k8s.io", both, "", "CSIDriver CSINode StorageClass VolumeAttachment"},
	} {
		for version := range strings.FieldsSeq(api.versions) {
			for kind := range strings.FieldsSeq(api.namespaced) {
				known[Type{api.group, version, kind}] = Namespaced
			}
			for kind := range strings.FieldsSeq(api.clusterScoped) {
				known[Type{api.group, version, kind}] = ClusterScoped
			}
		}
	}
	return known
})
