package autoready

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

// healthy judges the Kubernetes kinds that have no Ready condition to go by.
func healthy(resource *structpb.Struct) bool {
	spec, status := object.Field(resource, "spec").GetStructValue(), object.Field(resource, "status").GetStructValue()
	switch object.Text(resource, "apiVersion") + " " + object.Text(resource, "kind") {
	case "v1 ConfigMap", "v1 Secret", "v1 Namespace", "v1 ServiceAccount":
		return true
	case "v1 Service":
		return object.Text(spec, "type") != "LoadBalancer" || hasAddress(status)
	case "networking.k8s.io/v1 Ingress":
		return hasAddress(status)
	case "v1 PersistentVolumeClaim":
		return object.Text(status, "phase") == "Bound"
	case "v1 Pod":
		// A running pod has a Ready condition.
		return object.Text(status, "phase") == "Succeeded"
	case "apps/v1 Deployment":
		return allEqual(status, replicas(spec), "updatedReplicas", "availableReplicas") && firstTrue(status, "Available") != ""
	case "apps/v1 StatefulSet":
		return allEqual(status, replicas(spec), "readyReplicas", "currentReplicas") && atOneRevision(status)
	case "apps/v1 DaemonSet":
		wanted, ok := count(status, "desiredNumberScheduled")
		return ok && allEqual(status, wanted, "numberReady", "updatedNumberScheduled", "numberAvailable")
	case "apps/v1 ReplicaSet":
		generation, _ := count(resource, "metadata", "generation")
		seen, _ := count(status, "observedGeneration")
		available, _ := count(status, "availableReplicas")
		return seen >= generation && available >= replicas(spec) && firstTrue(status, "ReplicaFailure") == ""
	case "batch/v1 Job":
		return firstTrue(status, "Complete", "Failed", "Suspended") == "Complete"
	case "batch/v1 CronJob":
		return object.Field(spec, "suspend").GetBoolValue() || lastRunIsFine(status)
	case "autoscaling/v2 HorizontalPodAutoscaler":
		first := firstTrue(status, "ScalingActive", "ScalingLimited",
			"FailedGetScale", "FailedUpdateScale", "FailedGetResourceMetric", "InvalidSelector")
		return first == "ScalingActive" || first == "ScalingLimited"
	}
	return false
}

func hasAddress(status *structpb.Struct) bool {
	return len(object.Field(status, "loadBalancer", "ingress").GetListValue().GetValues()) > 0
}

func atOneRevision(status *structpb.Struct) bool {
	current, hasCurrent := object.AsString(object.Field(status, "currentRevision"))
	update, hasUpdate := object.AsString(object.Field(status, "updateRevision"))
	return hasCurrent && hasUpdate && current == update
}

func lastRunIsFine(status *structpb.Struct) bool {
	scheduled, err := time.Parse(time.RFC3339, object.Text(status, "lastScheduleTime"))
	if err != nil {
		return false
	}
	if len(object.Field(status, "active").GetListValue().GetValues()) > 0 {
		return true
	}
	succeeded, err := time.Parse(time.RFC3339, object.Text(status, "lastSuccessfulTime"))
	return err == nil && !succeeded.Before(scheduled)
}

// firstTrue returns the type of the first true condition that has one of the types.
func firstTrue(status *structpb.Struct, types ...string) string {
	for _, item := range object.Field(status, "conditions").GetListValue().GetValues() {
		condition := item.GetStructValue()
		if name := object.Text(condition, "type"); object.Text(condition, "status") == "True" && slices.Contains(types, name) {
			return name
		}
	}
	return ""
}

func replicas(spec *structpb.Struct) int64 {
	if n, ok := count(spec, "replicas"); ok {
		return n
	}
	return 1
}

// allEqual needs every field to be present, even where zero is wanted.
func allEqual(status *structpb.Struct, wanted int64, fields ...string) bool {
	for _, field := range fields {
		if n, ok := count(status, field); !ok || n != wanted {
			return false
		}
	}
	return true
}

func count(o *structpb.Struct, keys ...string) (int64, bool) {
	value := object.Field(o, keys...)
	_, ok := value.GetKind().(*structpb.Value_NumberValue)
	return int64(value.GetNumberValue()), ok
}
