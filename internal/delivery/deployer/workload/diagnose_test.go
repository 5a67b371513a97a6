package workload

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	corev1 "k8s.io/api/core/v1"
)

// The cluster's tests cannot bring these states about at will.
func TestWhatAContainersStateMeans(t *testing.T) {
	for _, c := range []struct {
		container, reason string
		stuck             bool
	}{
		{"state: {waiting: {reason: CreateContainerError, message: context deadline exceeded}}", "cannot start", false},
		{"state: {waiting: {reason: CreateContainerConfigError, message: image will run as root}}", "run as root", true},
		{"state: {terminated: {reason: OOMKilled, exitCode: 137, message: loading}}", "limits.memory", true},
		{"state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 0, message: bye}}", "code 0; its last lines were:\n  bye", true},
	} {
		var pod corev1.Pod
		if err := yaml.Unmarshal([]byte("status: {containerStatuses: [{name: user-container, "+c.container+"}]}"), &pod); err != nil {
			t.Fatal(err)
		}
		var state State
		new(Site).Diagnose(t.Context(), &state, []corev1.Pod{pod})
		if !strings.Contains(state.Reason, c.reason) || state.Stuck != c.stuck {
			t.Errorf("%s: got %q and stuck %t", c.container, state.Reason, state.Stuck)
		}
	}
}
