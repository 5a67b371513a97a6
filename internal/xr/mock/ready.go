package mock

import (
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
)

// fakeAddress is in a range that is kept for documentation.
const fakeAddress = "192.0.2.1"

type fields = map[string]any

// isNative reports whether a kind is Kubernetes' own, and so has no condition Ready to go by.
func isNative(id object.Identity) bool {
	return scope.Of(id.Group(), id.Kind) != scope.Unknown && !strings.HasPrefix(id.Group(), "gateway.")
}

func isManaged(o *structpb.Struct) bool { return object.Field(o, "spec", "forProvider") != nil }

func withStatus(o *structpb.Struct, ready bool) *structpb.Struct {
	status := mergeStatus(object.Child(o, "status"), statusOf(o, ready, ""))
	if len(status.GetFields()) == 0 {
		return o
	}
	return object.With(o, "status", structpb.NewStructValue(status))
}

// statusOf returns the part of a status that says whether a resource is ready. It is empty for a kind that has none.
func statusOf(o *structpb.Struct, ready bool, failure string) *structpb.Struct {
	status := customStatus(o, ready, failure)
	if isNative(object.Identify(o)) {
		status = nativeStatus(o, ready, failure)
	}
	value, _ := object.FromGo(status) // It is plain data.
	return value.GetStructValue()
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func epoch() string { return memory.Epoch.Format(time.RFC3339) }

func condition(name string, holds bool, reason, message string) fields {
	c := fields{"type": name, "status": choose(holds, "True", "False"), "reason": reason, "lastTransitionTime": epoch()}
	if message != "" {
		c["message"] = message
	}
	return c
}

func customStatus(o *structpb.Struct, ready bool, failure string) fields {
	conditions := []any{condition("Ready", ready, choose(ready, "Available", "Unavailable"), failure)}
	if isManaged(o) || isCollection(object.Identify(o)) {
		conditions = append(conditions, condition("Synced", failure == "", choose(failure == "", "ReconcileSuccess", "ReconcileError"), failure))
	}
	return fields{"conditions": conditions}
}

func nativeStatus(o *structpb.Struct, ready bool, failure string) fields {
	count := func(key string) (wanted, done float64) {
		if wanted = 1; !object.IsNull(object.Field(o, "spec", key)) {
			wanted = object.Field(o, "spec", key).GetNumberValue()
		}
		return wanted, choose(ready, wanted, 0)
	}
	replicas, up := count("replicas")
	workload := fields{"replicas": replicas, "readyReplicas": up, "availableReplicas": up}
	if generation := object.Field(o, "metadata", "generation"); generation != nil {
		workload["observedGeneration"] = generation.GetNumberValue()
	}
	address := fields{"ip": fakeAddress, "hostname": faker{of: o}.text([]string{"hostname"})}
	balanced := fields{"loadBalancer": fields{"ingress": choose(ready, []any{address}, []any{})}}

	switch object.Text(o, "kind") {
	case "Deployment":
		workload["updatedReplicas"] = replicas
		workload["conditions"] = []any{
			condition("Available", ready, choose(ready, "MinimumReplicasAvailable", "MinimumReplicasUnavailable"), ""),
			condition("Progressing", failure == "", choose(failure == "", "NewReplicaSetAvailable", "ProgressDeadlineExceeded"), failure),
		}
		return workload
	case "StatefulSet":
		workload["currentReplicas"], workload["updatedReplicas"] = replicas, replicas
		workload["currentRevision"], workload["updateRevision"] = "fake-revision", "fake-revision"
		return workload
	case "ReplicaSet", "ReplicationController":
		return workload
	case "DaemonSet":
		return fields{"desiredNumberScheduled": 1, "currentNumberScheduled": 1, "updatedNumberScheduled": 1, "numberReady": up, "numberAvailable": up}
	case "Job":
		_, succeeded := count("completions")
		conditions := []any{condition("Complete", ready, choose(ready, "CompletionsReached", "Running"), "")}
		if failure != "" {
			return fields{"failed": 1, "conditions": append(conditions, condition("Failed", true, "BackoffLimitExceeded", failure))}
		}
		return fields{"succeeded": succeeded, "conditions": conditions}
	case "CronJob":
		return fields{"lastScheduleTime": epoch(), "lastSuccessfulTime": choose[any](ready, epoch(), nil)}
	case "Pod":
		phase := choose(ready, "Running", choose(failure == "", "Pending", "Failed"))
		return fields{"phase": phase, "podIP": fakeAddress, "conditions": []any{condition("Ready", ready, choose(ready, "Ready", "ContainersNotReady"), failure)}}
	case "Service":
		return choose(object.Text(o, "spec", "type") == "LoadBalancer", balanced, nil)
	case "Ingress":
		return balanced
	case "PersistentVolumeClaim", "PersistentVolume":
		return fields{"phase": choose(ready, "Bound", "Pending")}
	case "Namespace":
		return fields{"phase": "Active"}
	case "HorizontalPodAutoscaler":
		return fields{"conditions": []any{condition("ScalingActive", ready, choose(ready, "ValidMetricFound", "FailedGetResourceMetric"), failure)}}
	case "CustomResourceDefinition":
		return fields{"conditions": []any{condition("Established", ready, choose(ready, "InitialNamesAccepted", "Installing"), failure)}}
	}
	return nil
}
