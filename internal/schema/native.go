package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

type registration = func(*runtime.Scheme) error

// nativeGroups registers the Go types of each of Kubernetes' own groups, in its stable versions.
var nativeGroups = map[string][]registration{
	"":                             {corev1.AddToScheme},
	"admissionregistration.k8s.io": {admissionv1.AddToScheme},
	"apiextensions.k8s.io":         {extv1.AddToScheme},
	"apiregistration.k8s.io":       {},
	"apps":                         {appsv1.AddToScheme},
	"autoscaling":                  {autoscalingv1.AddToScheme, autoscalingv2.AddToScheme},
	"batch":                        {batchv1.AddToScheme},
	"certificates.k8s.io":          {certificatesv1.AddToScheme},
	"coordination.k8s.io":          {coordinationv1.AddToScheme},
	"discovery.k8s.io":             {discoveryv1.AddToScheme},
	"events.k8s.io":                {eventsv1.AddToScheme},
	"extensions":                   {},
	"flowcontrol.apiserver.k8s.io": {flowcontrolv1.AddToScheme},
	"networking.k8s.io":            {networkingv1.AddToScheme},
	"node.k8s.io":                  {nodev1.AddToScheme},
	"policy":                       {policyv1.AddToScheme},
	"rbac.authorization.k8s.io":    {rbacv1.AddToScheme},
	"resource.k8s.io":              {resourcev1.AddToScheme},
	"scheduling.k8s.io":            {schedulingv1.AddToScheme},
	"storage.k8s.io":               {storagev1.AddToScheme},
}

// apiService has the fields of the aggregator's one kind, whose module brings a whole server.
type apiService manifestOf[struct {
	Service *struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Port      int32  `json:"port"`
	} `json:"service"`
	Group                 string `json:"group"`
	Version               string `json:"version"`
	InsecureSkipTLSVerify bool   `json:"insecureSkipTLSVerify"`
	CABundle              []byte `json:"caBundle"`
	GroupPriorityMinimum  int32  `json:"groupPriorityMinimum"`
	VersionPriority       int32  `json:"versionPriority"`
}]

// nativeKind has a kind's Go type in each apiVersion.
type nativeKind map[string]reflect.Type

var nativeKinds sync.Map // of map[string]nativeKind, by group

func nativeKindOf(id object.Identity) nativeKind {
	if nativeGroups[id.Group()] == nil {
		return nil
	}
	known, ok := nativeKinds.Load(id.Group())
	if !ok {
		scheme, kinds := runtime.NewScheme(), map[string]nativeKind{}
		for _, register := range nativeGroups[id.Group()] {
			_ = register(scheme) // Only a clash with another type could fail it.
		}
		for gvk, t := range scheme.AllKnownTypes() {
			if kinds[gvk.Kind] == nil {
				kinds[gvk.Kind] = nativeKind{}
			}
			kinds[gvk.Kind][gvk.GroupVersion().String()] = t
		}
		if id.Group() == "apiregistration.k8s.io" {
			kinds["APIService"] = nativeKind{id.Group() + "/v1": reflect.TypeFor[apiService]()}
		}
		known, _ = nativeKinds.LoadOrStore(id.Group(), kinds)
	}
	return known.(map[string]nativeKind)[id.Kind]
}

// checkNative checks an object of one of Kubernetes' own kinds.
func checkNative(o *structpb.Struct) (faults []string, known bool) {
	id := object.Identify(o)
	versions := nativeKindOf(id)
	if t := versions[id.APIVersion]; t != nil {
		w := newWalker()
		w.walkStruct(o, t)
		return w.sorted(), true
	}
	if !isWithdrawn(id, versions) {
		return nil, false
	}
	fault := fmt.Sprintf("apiVersion: Kubernetes does not serve %s in %s", id.Kind, id.APIVersion)
	var served []string
	for version := range versions {
		served = append(served, version)
	}
	if slices.Sort(served); len(served) > 0 {
		fault += ", only in " + strings.Join(served, " and ")
	}
	return []string{fault}, true
}

// isWithdrawn reports whether no cluster has a kind in a version that is not its stable one.
// The kinds that became stable lately may still be served as betas.
func isWithdrawn(id object.Identity, versions nativeKind) bool {
	switch id.Group() {
	case "", "apps", "autoscaling", "batch", "extensions", "policy", "rbac.authorization.k8s.io", "apiextensions.k8s.io":
		return scope.Of(id.Group(), id.Kind) != scope.Unknown
	case "resource.k8s.io":
		return false
	}
	recent := []string{
		"IPAddress", "ServiceCIDR", "VolumeAttributesClass", "ClusterTrustBundle", "PodCertificateRequest",
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	}
	return len(versions) > 0 && !slices.Contains(recent, id.Kind)
}
