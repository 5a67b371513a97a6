package pod

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// ErrLost marks a failure that is no fault of the function's, so another pod may succeed.
var ErrLost = errors.New("lost the function's pod")

// hopeless are the reasons for waiting that the kubelet would only repeat.
var hopeless = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable", "SignatureValidationFailed",
	"CreateContainerConfigError", "CreateContainerError", "RunContainerError",
}

// diagnose returns why a pod will take no further call, or nil.
func diagnose(pod *corev1.Pod, w workload) error {
	if pod.DeletionTimestamp != nil {
		return fmt.Errorf("%w: %s was deleted", ErrLost, pod.Name)
	}
	if pod.Status.Reason != "" && pod.Status.Phase == corev1.PodFailed {
		return fmt.Errorf("%w: %s: %s: %s", ErrLost, pod.Name, pod.Status.Reason, pod.Status.Message)
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting, end := c.State.Waiting, c.State.Terminated
		switch {
		case waiting != nil && slices.Contains(hopeless, waiting.Reason):
			return fmt.Errorf("the pod %s cannot start %s: %s: %s", pod.Name, c.Image, waiting.Reason, waiting.Message)
		case end == nil || c.Name != functionContainer && end.ExitCode == 0:
		case end.Reason == "OOMKilled":
			return fmt.Errorf("OOMKilled in the pod %s: %w", pod.Name, &function.OutOfMemoryError{Limit: w.Memory})
		case end.ExitCode == 0 || end.ExitCode == process.ExitKilled:
			return fmt.Errorf("%w: %s was stopped", ErrLost, pod.Name)
		default:
			return fmt.Errorf("the %s container of the pod %s exited with code %d\n%s", c.Name, pod.Name, end.ExitCode, strings.TrimSpace(end.Message))
		}
	}
	return nil
}

// fingerprintOf returns what the init container said of the key that it made, or "".
func fingerprintOf(pod *corev1.Pod) string {
	for _, c := range pod.Status.InitContainerStatuses {
		if end := c.State.Terminated; c.Name == initContainer && end != nil && end.ExitCode == 0 {
			return end.Message
		}
	}
	return ""
}

// holdUp says what a pod that has not started is waiting for.
func holdUp(pod *corev1.Pod) string {
	if pod == nil {
		return "it never appeared"
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return c.Reason + ": " + c.Message
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return "its wrapper does not answer; check the function's log and any NetworkPolicy"
	}
	return fmt.Sprintf("it is %s; see its events", pod.Status.Phase)
}
