package schema

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/internal/object"
)

// nativeRules are the commonest of the checks that the API server has in code,
// which no module offers. Each is one that every release makes.
var nativeRules = sync.OnceValue(func() rules {
	return rules{
		reflect.TypeFor[metav1.ObjectMeta]():               checkObjectMeta,
		reflect.TypeFor[metav1.LabelSelector]():            func(w *walker, o *structpb.Struct) { w.labels(o, "matchLabels") },
		reflect.TypeFor[metav1.LabelSelectorRequirement](): all(required("key", "operator"), enum("operator", "In", "NotIn", "Exists", "DoesNotExist")),
		reflect.TypeFor[metav1.OwnerReference]():           required("apiVersion", "kind", "name", "uid"),

		reflect.TypeFor[corev1.Namespace]():             named(validation.IsDNS1123Label),
		reflect.TypeFor[corev1.ConfigMap]():             checkData,
		reflect.TypeFor[corev1.Secret]():                checkData,
		reflect.TypeFor[corev1.Service]():               all(required("spec"), named(validation.IsDNS1123Label)),
		reflect.TypeFor[corev1.ServiceSpec]():           checkService,
		reflect.TypeFor[corev1.ServicePort]():           port("port", validation.IsDNS1123Label),
		reflect.TypeFor[corev1.PersistentVolumeClaim](): required("spec.accessModes", "spec.resources.requests.storage"),
		reflect.TypeFor[corev1.Pod]():                   required("spec"),
		reflect.TypeFor[corev1.PodSpec](): all(required("containers"), enum("restartPolicy", "Always", "OnFailure", "Never"),
			enum("dnsPolicy", "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")),
		reflect.TypeFor[corev1.Container]():            all(required("name", "image"), labelName, enum("imagePullPolicy", "Always", "IfNotPresent", "Never")),
		reflect.TypeFor[corev1.ContainerPort]():        port("containerPort", validation.IsValidPortName),
		reflect.TypeFor[corev1.EnvVar]():               checkEnvVar,
		reflect.TypeFor[corev1.SecretKeySelector]():    required("key"),
		reflect.TypeFor[corev1.ConfigMapKeySelector](): required("key"),
		reflect.TypeFor[corev1.Volume]():               all(required("name"), labelName),
		reflect.TypeFor[corev1.VolumeMount]():          required("name", "mountPath"),
		reflect.TypeFor[corev1.HTTPGetAction]():        required("port"),
		reflect.TypeFor[corev1.ResourceRequirements](): checkResources,
		reflect.TypeFor[corev1.Toleration]():           enum("effect", "NoSchedule", "PreferNoSchedule", "NoExecute"),

		reflect.TypeFor[appsv1.Deployment]():      required("spec"),
		reflect.TypeFor[appsv1.DeploymentSpec]():  all(checkWorkload, enum("strategy.type", "Recreate", "RollingUpdate")),
		reflect.TypeFor[appsv1.StatefulSet]():     all(required("spec"), named(validation.IsDNS1123Label)),
		reflect.TypeFor[appsv1.StatefulSetSpec](): all(checkWorkload, enum("podManagementPolicy", "OrderedReady", "Parallel")),
		reflect.TypeFor[appsv1.DaemonSet]():       required("spec"),
		reflect.TypeFor[appsv1.DaemonSetSpec]():   checkWorkload,
		reflect.TypeFor[appsv1.ReplicaSet]():      required("spec"),
		reflect.TypeFor[appsv1.ReplicaSetSpec]():  checkWorkload,

		reflect.TypeFor[batchv1.Job](): all(required("spec"), named(atMost(validation.LabelValueMaxLength))),
		reflect.TypeFor[batchv1.JobSpec](): all(required("template.spec.restartPolicy"),
			enum("template.spec.restartPolicy", "OnFailure", "Never"), checkMounts),
		reflect.TypeFor[batchv1.CronJob]():     all(required("spec"), named(atMost(maxCronJobName))),
		reflect.TypeFor[batchv1.CronJobSpec](): all(required("schedule", "jobTemplate.spec"), enum("concurrencyPolicy", "Allow", "Forbid", "Replace")),

		reflect.TypeFor[autoscalingv1.HorizontalPodAutoscaler](): required("spec.scaleTargetRef.kind", "spec.scaleTargetRef.name", "spec.maxReplicas"),
		reflect.TypeFor[autoscalingv2.HorizontalPodAutoscaler](): required("spec.scaleTargetRef.kind", "spec.scaleTargetRef.name", "spec.maxReplicas"),

		reflect.TypeFor[networkingv1.Ingress]():               required("spec"),
		reflect.TypeFor[networkingv1.HTTPIngressPath]():       all(required("pathType", "backend"), enum("pathType", "Exact", "Prefix", "ImplementationSpecific")),
		reflect.TypeFor[networkingv1.IngressServiceBackend](): required("name", "port"),

		reflect.TypeFor[rbacv1.PolicyRule]():         required("verbs"),
		reflect.TypeFor[rbacv1.Subject]():            all(required("kind", "name"), enum("kind", "ServiceAccount", "User", "Group")),
		reflect.TypeFor[rbacv1.RoleBinding]():        all(required("roleRef.kind", "roleRef.name"), enum("roleRef.kind", "Role", "ClusterRole")),
		reflect.TypeFor[rbacv1.ClusterRoleBinding](): all(required("roleRef.kind", "roleRef.name"), enum("roleRef.kind", "ClusterRole")),
		reflect.TypeFor[apiService]():                required("spec.version", "spec.groupPriorityMinimum", "spec.versionPriority"),
		reflect.TypeFor[storagev1.StorageClass]():    required("provisioner"),
	}
})

// maxCronJobName leaves room for the suffix of its Jobs.
const maxCronJobName = 52

type rule = func(*walker, *structpb.Struct)

func all(parts ...rule) rule {
	return func(w *walker, o *structpb.Struct) {
		for _, part := range parts {
			part(w, o)
		}
	}
}

func required(paths ...string) rule {
	return func(w *walker, o *structpb.Struct) { w.require(o, paths...) }
}

func enum(path string, allowed ...string) rule {
	return func(w *walker, o *structpb.Struct) { w.oneOf(o, path, allowed...) }
}

func named(check func(string) []string) rule {
	return func(w *walker, o *structpb.Struct) { w.format(o, check, "metadata", "name") }
}

func atMost(length int) func(string) []string {
	return func(text string) []string {
		if len(text) > length {
			return []string{validation.MaxLenError(length)}
		}
		return nil
	}
}

func labelName(w *walker, o *structpb.Struct) { w.format(o, validation.IsDNS1123Label, "name") }

func port(number string, checkName func(string) []string) rule {
	return func(w *walker, o *structpb.Struct) {
		w.require(o, number)
		w.between(o, number, 1, math.MaxUint16)
		w.format(o, checkName, "name")
		w.oneOf(o, "protocol", "TCP", "UDP", "SCTP")
	}
}

func checkObjectMeta(w *walker, o *structpb.Struct) {
	w.format(o, validation.IsDNS1123Label, "namespace")
	w.labels(o, "labels")
	size := 0
	for key, value := range object.Child(o, "annotations").GetFields() {
		w.invalid("annotations["+key+"]", checkKey(strings.ToLower(key)))
		size += len(key) + len(value.GetStringValue())
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		w.fault("annotations", "Too long: may not be more than %d bytes", apivalidation.TotalAnnotationSizeLimitB)
	}
	for i, item := range object.Items(o, "finalizers") {
		w.invalid(fmt.Sprintf("finalizers[%d]", i), checkKey(item.GetStringValue()))
	}
}

// checkKey spares the keys that are on every composed resource two regular expressions.
func checkKey(key string) []string {
	if key == "crossplane.io/composite" || key == "crossplane.io/composition-resource-name" {
		return nil
	}
	return validation.IsQualifiedName(key)
}

func (w *walker) labels(o *structpb.Struct, field string) {
	for key, value := range object.Child(o, field).GetFields() {
		w.invalid(field+"["+key+"]", append(checkKey(key), validation.IsValidLabelValue(value.GetStringValue())...))
	}
}

func checkData(w *walker, o *structpb.Struct) {
	size := 0
	for _, field := range []string{"data", "binaryData", "stringData"} {
		for key, value := range object.Child(o, field).GetFields() {
			w.invalid(field+"["+key+"]", validation.IsConfigMapKey(key))
			if text := value.GetStringValue(); field == "binaryData" || field == "data" && object.Text(o, "kind") == "Secret" {
				size += len(strings.TrimRight(text, "=")) * 3 / 4
			} else {
				size += len(text)
			}
		}
	}
	if size > corev1.MaxSecretSize {
		w.fault("data", "Too long: may not be more than %d bytes", corev1.MaxSecretSize)
	}
}

func checkService(w *walker, o *structpb.Struct) {
	w.oneOf(o, "type", "ClusterIP", "NodePort", "LoadBalancer", "ExternalName")
	w.labels(o, "selector")
	if object.Text(o, "type") == "ExternalName" {
		w.require(o, "externalName")
	} else if object.Text(o, "clusterIP") != "None" && object.Field(o, "clusterIPs") == nil {
		w.require(o, "ports")
	}
	w.unique(o, "ports", "name")
	ports := object.Items(o, "ports")
	for i, item := range ports {
		if len(ports) > 1 && object.Text(item.GetStructValue(), "name") == "" {
			w.fault(fmt.Sprintf("ports[%d].name", i), "Required value")
		}
	}
}

func checkEnvVar(w *walker, o *structpb.Struct) {
	w.require(o, "name")
	if object.Text(o, "value") != "" && object.Child(o, "valueFrom") != nil {
		w.fault("valueFrom", "Invalid value: may not be specified when value is not empty")
	}
}

func checkResources(w *walker, o *structpb.Struct) {
	quantity := func(keys ...string) (resource.Quantity, bool) {
		q, err := resource.ParseQuantity(fmt.Sprint(object.ToGo(object.Field(o, keys...), object.Integers)))
		return q, err == nil
	}
	for name := range object.Child(o, "requests").GetFields() {
		request, requested := quantity("requests", name)
		if limit, limited := quantity("limits", name); requested && limited && request.Cmp(limit) > 0 {
			w.fault("requests["+name+"]", "Invalid value: must be at most the limit of %s", limit.String())
		}
	}
}

// checkWorkload checks the spec of a kind that keeps pods running.
func checkWorkload(w *walker, o *structpb.Struct) {
	w.require(o, "selector", "template.spec")
	w.between(o, "replicas", 0, math.MaxInt32)
	w.oneOf(o, "template.spec.restartPolicy", "Always")
	checkMounts(w, o)
	var given metav1.LabelSelector
	if object.Child(o, "selector") == nil || decode(object.Child(o, "selector"), &given) != nil {
		return
	}
	podLabels := labels.Set{}
	for key, value := range object.Child(o, "template", "metadata", "labels").GetFields() {
		podLabels[key] = value.GetStringValue()
	}
	switch selector, err := metav1.LabelSelectorAsSelector(&given); {
	case err != nil: // The selector's own rules have said why.
	case selector.Empty():
		w.fault("selector", "Invalid value: may not be empty")
	case !selector.Matches(podLabels):
		w.fault("template.metadata.labels", "Invalid value: the selector does not match them")
	}
}

// checkMounts demands a volume for each mount in a spec's template.
func checkMounts(w *walker, o *structpb.Struct) {
	pod, volumes := object.Child(o, "template", "spec"), map[string]bool{"": true}
	for _, volume := range object.Items(pod, "volumes") {
		volumes[object.Text(volume.GetStructValue(), "name")] = true
	}
	for _, claim := range object.Items(o, "volumeClaimTemplates") {
		volumes[object.Text(claim.GetStructValue(), "metadata", "name")] = true
	}
	for _, list := range []string{"initContainers", "containers"} {
		for i, container := range object.Items(pod, list) {
			for j, mount := range object.Items(container.GetStructValue(), "volumeMounts") {
				if name := object.Text(mount.GetStructValue(), "name"); !volumes[name] {
					w.fault(fmt.Sprintf("template.spec.%s[%d].volumeMounts[%d].name", list, i, j), "Not found: %q", name)
				}
			}
		}
	}
}
