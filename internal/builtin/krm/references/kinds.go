package references

import (
	"strings"
	"unicode"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

type groupKind struct{ group, kind string }

const gatewayGroup = "gateway.networking.k8s.io"

// kindsOfNames has the keys whose value is the name of a resource.
var kindsOfNames = map[string]groupKind{
	"claimName":                 {"", "PersistentVolumeClaim"},
	"gatewayClassName":          {gatewayGroup, "GatewayClass"},
	"ingressClassName":          {"networking.k8s.io", "IngressClass"},
	"policyName":                {"admissionregistration.k8s.io", "ValidatingAdmissionPolicy"},
	"priorityClassName":         {"scheduling.k8s.io", "PriorityClass"},
	"resourceClaimName":         {"resource.k8s.io", "ResourceClaim"},
	"resourceClaimTemplateName": {"resource.k8s.io", "ResourceClaimTemplate"},
	"runtimeClassName":          {"node.k8s.io", "RuntimeClass"},
	"secretName":                {"", "Secret"},
	"serviceAccount":            {"", "ServiceAccount"},
	"serviceAccountName":        {"", "ServiceAccount"},
	"storageClassName":          {"storage.k8s.io", "StorageClass"},
}

// impliedKind returns the kind that a mapping with a name and no kind means, by where it stands.
func impliedKind(path []yamltree.PathStep) (groupKind, bool) {
	key := lastKey(path)
	switch {
	case key == "configMap", key == "configMapRef", key == "configMapKeyRef":
		return groupKind{"", "ConfigMap"}, true
	case key == "secret", key == "secretRef", key == "secretKeyRef", key == "imagePullSecrets", key == "certificateRefs",
		key == "secrets" && len(path) == 2, strings.HasSuffix(key, "SecretRef"):
		return groupKind{"", "Secret"}, true
	case key == "backendRef", key == "backendRefs",
		key == "service" && (lastKey(path[:len(path)-1]) == "clientConfig" || lastKey(path[:len(path)-1]) == "backend"):
		return groupKind{"", "Service"}, true
	case key == "claimRef":
		return groupKind{"", "PersistentVolumeClaim"}, true
	case key == "parentRef", key == "parentRefs":
		return groupKind{gatewayGroup, "Gateway"}, true
	}
	// By convention a networkRef names a kind whose name ends in Network.
	ending, isRef := strings.CutSuffix(strings.TrimSuffix(key, "s"), "Ref")
	if !isRef || ending == "" {
		return groupKind{}, false
	}
	return groupKind{AnyGroup, anyStart + strings.ToLower(ending)}, true
}

const anyStart = "*"

// KindsFor returns each Kind that a [Reference] to a resource of this kind may have.
func KindsFor(kind string) []string {
	kinds := []string{kind}
	for i, letter := range kind {
		if unicode.IsUpper(letter) {
			kinds = append(kinds, anyStart+strings.ToLower(kind[i:]))
		}
	}
	return kinds
}
