// Package scope knows which kinds live in a namespace. It imports nothing but
// the standard library, so any program can ask at no cost in start-up time.
package scope

import (
	"strings"
	"sync"
)

// Scope says whether the resources of a kind live in a namespace.
type Scope uint8

// The scopes.
const (
	Unknown Scope = iota
	Namespaced
	Cluster
)

// Of returns the scope of a kind of Kubernetes or of Gateway API, which is the
// same in all its versions. The core group is "".
func Of(group, kind string) Scope { return known()[groupKind{group, kind}] }

// Parse reads the spec.scope of a CustomResourceDefinition.
func Parse(text string) Scope {
	switch text {
	case "Namespaced":
		return Namespaced
	case "Cluster":
		return Cluster
	default:
		return Unknown
	}
}

type groupKind struct{ group, kind string }

var known = sync.OnceValue(func() map[groupKind]Scope {
	scopes := make(map[groupKind]Scope, 128)
	for _, api := range apis {
		for kind := range strings.FieldsSeq(api.namespaced) {
			scopes[groupKind{api.group, kind}] = Namespaced
		}
		for kind := range strings.FieldsSeq(api.cluster) {
			scopes[groupKind{api.group, kind}] = Cluster
		}
	}
	return scopes
})

// apis also has kinds that Kubernetes has removed, since packages outlive them.
var apis = []struct{ group, namespaced, cluster string }{
	{"", "Binding ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController " +
		"ResourceQuota Secret Service ServiceAccount", "ComponentStatus Namespace Node PersistentVolume"},
	{"admissionregistration.k8s.io", "", "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration " +
		"ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration"},
	{"apiextensions.k8s.io", "", "CustomResourceDefinition"},
	{"apiregistration.k8s.io", "", "APIService"},
	{"apps", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""},
	{"authentication.k8s.io", "", "SelfSubjectReview TokenReview"},
	{"authorization.k8s.io", "LocalSubjectAccessReview", "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"},
	{"autoscaling", "HorizontalPodAutoscaler Scale", ""},
	{"batch", "CronJob Job", ""},
	{"certificates.k8s.io", "PodCertificateRequest", "CertificateSigningRequest ClusterTrustBundle"},
	{"coordination.k8s.io", "Lease LeaseCandidate", ""},
	{"discovery.k8s.io", "EndpointSlice", ""},
	{"events.k8s.io", "Event", ""},
	{"extensions", "DaemonSet Deployment Ingress NetworkPolicy ReplicaSet", "PodSecurityPolicy"},
	{"flowcontrol.apiserver.k8s.io", "", "FlowSchema PriorityLevelConfiguration"},
	{"imagepolicy.k8s.io", "", "ImageReview"},
	{"internal.apiserver.k8s.io", "", "StorageVersion"},
	{"lifecycle.k8s.io", "Eviction EvictionRequest", ""},
	{"networking.k8s.io", "Ingress NetworkPolicy", "IPAddress IngressClass ServiceCIDR"},
	{"node.k8s.io", "", "RuntimeClass"},
	{"policy", "Eviction PodDisruptionBudget", "PodSecurityPolicy"},
	{"rbac.authorization.k8s.io", "Role RoleBinding", "ClusterRole ClusterRoleBinding"},
	{"resource.k8s.io", "ResourceClaim ResourceClaimTemplate", "DeviceClass DeviceTaintRule ResourcePoolStatusRequest ResourceSlice"},
	{"scheduling.k8s.io", "CompositePodGroup PodGroup Workload", "PriorityClass"},
	{"storage.k8s.io", "CSIStorageCapacity", "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass"},
	{"storagemigration.k8s.io", "", "StorageVersionMigration"},

	{"gateway.networking.k8s.io", "BackendLBPolicy BackendTLSPolicy GRPCRoute Gateway HTTPRoute ListenerSet ReferenceGrant " +
		"TCPRoute TLSRoute UDPRoute", "GatewayClass"},
	{"gateway.networking.x-k8s.io", "XBackend XBackendTrafficPolicy XListenerSet", "XMesh"},
}
