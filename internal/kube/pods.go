package kube

import (
	"context"
	"io"
	"math"
	"strconv"
	"time"

	"k8s.io/client-go/rest"
)

// Pod is what the CLI reads of a pod.
type Pod struct {
	Metadata Meta
	Status   struct {
		Phase, Reason, Message                   string
		Conditions                               Conditions
		InitContainerStatuses, ContainerStatuses []ContainerStatus
	}
}

// Ready reports whether the pod takes requests, and is not about to stop.
func (p Pod) Ready() bool {
	return p.Metadata.DeletionTimestamp == "" && p.Status.Conditions.Get("Ready").Status == "True"
}

// ContainerStatus is the state of one of a pod's containers.
type ContainerStatus struct {
	Name, Image      string
	RestartCount     int
	State, LastState ContainerState
}

// ContainerState has at most one field set.
type ContainerState struct {
	Waiting    *struct{ Reason, Message string }
	Running    *struct{}
	Terminated *struct {
		Reason, Message string
		ExitCode        int
	}
}

// LogOptions choose a part of a container's log. The zero value is all that there is now.
type LogOptions struct {
	Container string
	Follow    bool
	// Previous asks for the run before the last restart.
	Previous bool
	Since    time.Duration
	// Tail is the number of last lines.
	Tail int
}

// Logs streams a container's log. The caller closes it.
func (c *Client) Logs(ctx context.Context, namespace, pod string, options LogOptions) (io.ReadCloser, error) {
	req := c.podRequest(namespace, pod, "log").Param("container", options.Container).
		Param("follow", strconv.FormatBool(options.Follow)).Param("previous", strconv.FormatBool(options.Previous))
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
