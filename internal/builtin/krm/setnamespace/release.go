package setnamespace

import (
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// program is one of those that upstream has published under the function's name.
type program uint8

const (
	kustomize             program = iota // v0.1, which is kustomize's namespace transformer
	kustomizeWithAccounts                // v0.2, which also moves the subjects that are in the package
	replacing                            // v0.3, which replaces one namespace and adds none
	scoped                               // v0.4.1, which goes by the scope of each kind
	rewritten                            // v0.4.5
)

func programOf(release builtin.Release) program {
	p := kustomize
	for _, first := range []builtin.Release{"v0.2.0", "v0.3.0", "v0.4.0", "v0.4.5"} {
		if release.AtLeast(first) {
			p++
		}
	}
	return p
}

func (p program) isKustomize() bool { return p <= kustomizeWithAccounts }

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
