package workload

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/internal/kube"
)

const (
	lastLines    = 20
	maxLogLength = 16 << 10
	// schedulingGrace lets a volume be bound, or an autoscaler notice the pod.
	schedulingGrace = 20 * time.Second
)

var (
	pullFailures  = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable", "SignatureValidationFailed"}
	startFailures = []string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}
)

// Diagnose puts in state what holds up these pods, if they know better than it does.
func (s *Site) Diagnose(ctx context.Context, state *State, pods []corev1.Pod) {
	for _, pod := range pods {
		if kube.IsReady(pod) || pod.DeletionTimestamp != nil || pod.Status.Phase == "Failed" {
			continue
		}
		reason, stuck := s.diagnose(ctx, pod)
		if stuck {
			state.Reason, state.Stuck = reason, true
			return
		}
		if !state.Stuck {
			state.Reason = cmp.Or(reason, state.Reason)
		}
	}
}

func (s *Site) diagnose(ctx context.Context, pod corev1.Pod) (reason string, stuck bool) {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, end := c.State.Waiting, c.State.Terminated; {
		case waiting != nil && slices.Contains(pullFailures, waiting.Reason):
			return fmt.Sprintf("the cluster cannot pull its image: %s; check that the nodes reach the registry, and deploy.imagePullSecret", waiting.Message), true
		case waiting != nil && slices.Contains(startFailures, waiting.Reason):
			return "its container cannot start: " + waiting.Message, !isBusy(waiting.Message)
		case waiting != nil && c.LastTerminationState.Terminated != nil, end != nil && (c.Name == ContainerName || end.ExitCode != 0):
			return s.crash(ctx, pod, c), true
		}
	}
	events := s.events(ctx, pod)
	if scheduled := kube.PodCondition(pod, corev1.PodScheduled); scheduled.Reason == "Unschedulable" {
		if events["TriggeredScaleUp"]+events["Nominated"] != "" {
			return "a node is being added for its pod", false
		}
		return "its pod fits no node: " + scheduled.Message, events["NotTriggerScaleUp"] != "" || time.Since(pod.CreationTimestamp.Time) > schedulingGrace
	}
	running := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
	switch {
	case running && events["Unhealthy"] != "":
		return "it runs, but fails its health check: " + events["Unhealthy"], false
	case running:
		return "it runs, and has not yet passed its health check", false
	case events["Pulled"] != "":
	case events["Pulling"] != "":
		return "its image is being pulled", false
	case events["FailedMount"] != "":
		return "its volume cannot be mounted: " + events["FailedMount"], strings.HasSuffix(events["FailedMount"], "not found")
	case events["FailedCreatePodSandBox"] != "":
		return "its pod cannot start: " + events["FailedCreatePodSandBox"], false
	}
	return "", false
}

// isBusy tells a container runtime that was too slow, and will be asked again, from one that refused.
func isBusy(message string) bool {
	return strings.Contains(message, "context deadline exceeded") || strings.Contains(message, "failed to reserve container name") || strings.Contains(message, "timed out")
}

func (s *Site) crash(ctx context.Context, pod corev1.Pod, c corev1.ContainerStatus) string {
	end := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	reason := fmt.Sprintf("its container %s exited with code %d", c.Name, end.ExitCode)
	if end.Reason == "OOMKilled" {
		reason = fmt.Sprintf("its container %s ran out of memory; raise deploy.options.resources.limits.memory", c.Name)
	}
	// The kubelet's copy of the log's end needs no right to read logs.
	text := end.Message
	if text == "" {
		if log, err := s.Logs(ctx, pod.Namespace, pod.Name, kube.LogOptions{Container: c.Name, Tail: lastLines}); err == nil {
			defer log.Close()
			read, _ := io.ReadAll(io.LimitReader(log, maxLogLength)) // a part is better than none
			text = string(read)
		}
	}
	if text = strings.TrimSpace(text); text == "" {
		return reason
	}
	lines := strings.Split(text, "\n")
	return reason + "; its last lines were:\n  " + strings.Join(lines[max(0, len(lines)-lastLines):], "\n  ")
}

// events returns the last message for each reason, or none if the user may not read them.
func (s *Site) events(ctx context.Context, pod corev1.Pod) map[string]string {
	type event struct{ Reason, Message string }
	events, _ := kube.List[event](ctx, s.Client, kube.Events, pod.Namespace, kube.Selector{Fields: "involvedObject.uid=" + string(pod.UID)})
	messages := map[string]string{}
	for _, e := range events {
		messages[e.Reason] = e.Message
	}
	return messages
}
