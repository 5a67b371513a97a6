package setnamespace

import (
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// knownToRelease reports whether the releases know a type's scope. They know
// the API of Kubernetes 1.21, so not autoscaling/v2.
func knownToRelease(t krm.Type) bool {
	if scope.Of(t.Group, t.Kind) == scope.Unknown || strings.Contains(t.Kind, "AdmissionPolicy") {
		return false
	}
	switch t.Kind {
	case "ClusterTrustBundle", "CompositePodGroup", "IPAddress", "LeaseCandidate", "PodCertificateRequest", "PodGroup",
		"ServiceCIDR", "VolumeAttributesClass", "Workload":
		return false
	case "CSIStorageCapacity", "FlowSchema", "PriorityLevelConfiguration":
		return t.Version == "v1beta1"
	case "HorizontalPodAutoscaler":
		return t.Version != "v2"
	case "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet", "NetworkPolicy":
		return t.Version == "v1"
	}
	newer := []string{"gateway.networking.k8s.io", "gateway.networking.x-k8s.io", "lifecycle.k8s.io", "resource.k8s.io", "storagemigration.k8s.io"}
	return !slices.Contains(newer, t.Group) && (t.Version == "v1" || t.Version == "v1beta1")
}
