package autoready

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

const ready = "desired.resources.a.ready"

func observing(resource string) string {
	return "observed: {resources: {a: {resource: " + resource + "}}}\ndesired: {resources: {a: {resource: {}}}}"
}

func conditions(types ...string) string {
	return "conditions: [{status: 'True', type: " + strings.Join(types, "}, {status: 'True', type: ") + "}]"
}

func TestReadyCondition(t *testing.T) {
	isReady := "{resource: {status: {" + conditions("Ready") + "}}}"
	xfntest.Run(t, Definition, []xfntest.Case{
		{
			Name: "touches only what is observed and undecided",
			Request: fmt.Sprintf(`observed: {resources: {a: %[1]s, decided: %[1]s, gone: %[1]s, waiting: {resource: {status: {}}}}}
desired: {composite: {ready: READY_TRUE}, resources: {a: {}, decided: {ready: READY_FALSE}, new: {}, waiting: {}}}`, isReady),
			Want: xfntest.Want{"desired": `{composite: {ready: READY_TRUE}, resources: {a: {resource: {}, ready: READY_TRUE},
  decided: {resource: {}, ready: READY_FALSE}, new: {resource: {}}, waiting: {resource: {}}}}`},
		},
		{
			Name: "one malformed condition hides the rest", Want: xfntest.Want{ready: xfntest.Absent},
			Request: observing("{status: {conditions: [{type: Ready, status: 'True'}, {type: Synced, lastTransitionTime: today}]}}"),
		},
		{Name: "no checks by kind", Before: "v0.6.0", Request: observing("{apiVersion: v1, kind: ConfigMap}"), Want: xfntest.Want{ready: xfntest.Absent}},
		{Name: "ttl", From: "v0.7.0", Input: "ttl: 5m", Want: xfntest.Want{"meta.ttl": "300s"}},
		{Name: "ttl", Before: "v0.7.0", Input: "ttl: 5m", Want: xfntest.Want{"meta.ttl": "60s"}, Warnings: []string{"ignores the input field ttl"}},
		{Name: "bad ttl", From: "v0.7.0", Input: "ttl: soon", Fatal: "ttl"},
		{
			Name: "CEL is off", From: "v0.7.0", Input: "celHealthCheckCustomization: {_v1_ConfigMap: 'false'}",
			Request: observing("{apiVersion: v1, kind: ConfigMap}"), Want: xfntest.Want{ready: "READY_TRUE"}, Warnings: []string{"feature-gates"},
		},
	})
}

func TestChecksByKind(t *testing.T) {
	const (
		address   = "loadBalancer: {ingress: [{hostname: h}]}"
		scheduled = "lastScheduleTime: '2024-01-02T00:00:00Z'"
		daemons   = "desiredNumberScheduled: 2, numberReady: 2, updatedNumberScheduled: 2, numberAvailable: "
		stateful  = "readyReplicas: 1, currentReplicas: 1, currentRevision: a, updateRevision: "
	)
	tests := []struct {
		kind, spec, status string
		ready              bool
	}{
		{"v1 ConfigMap", "", "", true},
		{"v1 Secret", "", "", true},
		{"v1 Namespace", "", "", true},
		{"v1 ServiceAccount", "", "", true},
		{"rbac.authorization.k8s.io/v1 Role", "", "", false},
		{"v2 ConfigMap", "", "", false},
		{"v1 Service", "", "", true},
		{"v1 Service", "type: LoadBalancer", "", false},
		{"v1 Service", "type: LoadBalancer", address, true},
		{"networking.k8s.io/v1 Ingress", "", "loadBalancer: {ingress: []}", false},
		{"networking.k8s.io/v1 Ingress", "", address, true},
		{"v1 PersistentVolumeClaim", "", "phase: Pending", false},
		{"v1 PersistentVolumeClaim", "", "phase: Bound", true},
		{"v1 Pod", "", "phase: Succeeded", true},
		{"v1 Pod", "", "phase: Running", false},
		{"v1 Pod", "", "phase: Running, " + conditions("Ready"), true},
		{"apps/v1 Deployment", "replicas: 2", "updatedReplicas: 2, availableReplicas: 2, " + conditions("Available"), true},
		{"apps/v1 Deployment", "", "updatedReplicas: 2, availableReplicas: 2, " + conditions("Available"), false},
		{"apps/v1 Deployment", "", "updatedReplicas: 1, availableReplicas: 1", false},
		{"apps/v1 Deployment", "replicas: 0", conditions("Available"), false},
		{"apps/v1 StatefulSet", "", stateful + "a", true},
		{"apps/v1 StatefulSet", "", stateful + "b", false},
		{"apps/v1 DaemonSet", "", daemons + "2", true},
		{"apps/v1 DaemonSet", "", daemons + "1", false},
		{"apps/v1 ReplicaSet", "replicas: 0", "observedGeneration: 2", true},
		{"apps/v1 ReplicaSet", "", "observedGeneration: 2", false},
		{"apps/v1 ReplicaSet", "", "observedGeneration: 1, availableReplicas: 1", false},
		{"apps/v1 ReplicaSet", "", "observedGeneration: 2, availableReplicas: 1, " + conditions("ReplicaFailure"), false},
		{"batch/v1 Job", "", conditions("Complete", "Failed"), true},
		{"batch/v1 Job", "", conditions("Suspended", "Complete"), false},
		{"batch/v1 CronJob", "suspend: true", "", true},
		{"batch/v1 CronJob", "", "active: [{name: j}]", false},
		{"batch/v1 CronJob", "", scheduled + ", active: [{name: j}]", true},
		{"batch/v1 CronJob", "", scheduled + ", lastSuccessfulTime: '2024-01-02T00:00:00Z'", true},
		{"batch/v1 CronJob", "", scheduled + ", lastSuccessfulTime: '2024-01-01T00:00:00Z'", false},
		{"autoscaling/v2 HorizontalPodAutoscaler", "", conditions("AbleToScale", "ScalingLimited"), true},
		{"autoscaling/v2 HorizontalPodAutoscaler", "", conditions("InvalidSelector", "ScalingActive"), false},
	}
	var cases []xfntest.Case
	for _, test := range tests {
		apiVersion, kind, _ := strings.Cut(test.kind, " ")
		c := xfntest.Case{
			Name: kind, From: "v0.6.0", Want: xfntest.Want{ready: xfntest.Absent},
			Request: observing(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {generation: 2}, spec: {%s}, status: {%s}}", apiVersion, kind, test.spec, test.status)),
		}
		if test.ready {
			c.Want[ready] = "READY_TRUE"
		}
		cases = append(cases, c)
	}
	xfntest.Run(t, Definition, cases)
}
