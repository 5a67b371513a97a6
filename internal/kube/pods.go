package kube

import (
	"context"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"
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
	query := url.Values{"container": {options.Container}, "follow": {strconv.FormatBool(options.Follow)}, "previous": {strconv.FormatBool(options.Previous)}}
	if options.Since > 0 {
		query.Set("sinceSeconds", strconv.Itoa(int(math.Ceil(options.Since.Seconds()))))
	}
	if options.Tail > 0 {
		query.Set("tailLines", strconv.Itoa(options.Tail))
	}
	rsp, err := c.send(ctx, http.MethodGet, Pods.Path(namespace, pod, "log")+"?"+query.Encode(), http.Header{}, nil)
	if err != nil {
		return nil, err
	}
	return rsp.Body, nil
}
