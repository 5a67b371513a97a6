package kube

import (
	"context"
	"io"
	"math"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// PodCondition returns a pod's condition of a type, or the zero value.
func PodCondition(pod corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// IsReady reports whether a pod takes requests, and is not about to stop.
func IsReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && PodCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// LogOptions choose a part of a container's log. The zero value is all that there is now.
type LogOptions struct {
	Container string
	Follow    bool
	Since     time.Duration
	// Tail is the number of last lines.
	Tail int
}

// Logs streams a container's log. The caller closes it.
func (c *Client) Logs(ctx context.Context, namespace, pod string, options LogOptions) (io.ReadCloser, error) {
	req := c.podRequest(namespace, pod, "log").Param("container", options.Container).Param("follow", strconv.FormatBool(options.Follow))
	if options.Since > 0 {
		req.Param("sinceSeconds", strconv.Itoa(int(math.Ceil(options.Since.Seconds()))))
	}
	if options.Tail > 0 {
		req.Param("tailLines", strconv.Itoa(options.Tail))
	}
	log, err := req.Stream(ctx)
	return log, c.explain(err)
}

func (c *Client) podRequest(namespace, pod, subresource string) *rest.Request {
	return c.rest.Get().AbsPath("api", "v1").Namespace(namespace).Resource("pods").Name(pod).SubResource(subresource)
}
