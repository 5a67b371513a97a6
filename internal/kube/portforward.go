package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// DialPod connects to a pod's port through the API server, as kubectl port-forward does.
// If the kubelet cannot reach the port, reading and writing fail with its reason.
func (c *Client) DialPod(ctx context.Context, namespace, pod string, port int) (net.Conn, error) {
	f := &forward{pod: pod}
	// client-go's dialers take no context.
	opened := make(chan error)
	go func() {
		err := f.open(c, namespace, port)
		select {
		case opened <- err:
		case <-ctx.Done():
			if err == nil {
				_ = f.Close()
			}
		}
	}()
	select {
	case err := <-opened:
		if err != nil {
			return nil, f.failed(c.explain(err))
		}
		return f, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// forward is one connection. Unlike client-go's PortForwarder it opens no
// local port, which other users could reach, and returns errors rather than logs them.
type forward struct {
	// Conn is one end of a pipe, which gives the streams their deadlines.
	net.Conn
	pod     string
	failure atomic.Pointer[error]
}

func (f *forward) open(c *Client, namespace string, port int) error {
	tunnel, err := c.tunnel(namespace, f.pod)
	if err != nil {
		return err
	}
	stream := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return tunnel.CreateStream(headers)
	}
	reasons, reasonsErr := stream(corev1.StreamTypeError)
	data, dataErr := stream(corev1.StreamTypeData)
	if err := errors.Join(reasonsErr, dataErr); err != nil {
		_ = tunnel.Close()
		return err
	}
	var far net.Conn
	f.Conn, far = net.Pipe()
	reason := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(reasons)
		reason <- text
	}()
	go func() {
		_, _ = io.Copy(far, data)
		_ = data.Reset() // or unsent data would hold up the reason
		if text := <-reason; len(text) > 0 {
			f.failure.Store(new(f.failed(errors.New(string(text)))))
		}
		_ = far.Close()
	}()
	go func() {
		_, _ = io.Copy(data, far)
		_, _ = io.Copy(io.Discard, far) // until the caller hangs up, or the reason is in
		_ = tunnel.Close()
	}()
	return nil
}

// tunnel speaks WebSocket, or SPDY to a cluster before 1.31.
func (c *Client) tunnel(namespace, pod string) (httpstream.Connection, error) {
	address := c.podRequest(namespace, pod, "portforward").URL()
	webSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, c.config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	tunnel, _, err := portforward.NewFallbackDialerForStreaming(webSocket, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) && !IsForbidden(causeOf(err)) || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	return tunnel, causeOf(err)
}

// causeOf uncovers the API server's refusal of a WebSocket. Its refusal of SPDY is only text.
func causeOf(err error) error {
	if failure, ok := errors.AsType[*httpstream.UpgradeFailureError](err); ok {
		return failure.Cause
	}
	return err
}

func (f *forward) Read(p []byte) (int, error) {
	n, err := f.Conn.Read(p)
	return n, f.explain(err)
}

func (f *forward) Write(p []byte) (int, error) {
	n, err := f.Conn.Write(p)
	return n, f.explain(err)
}

func (f *forward) explain(err error) error {
	if failure := f.failure.Load(); err != nil && failure != nil {
		return *failure
	}
	return err
}

func (f *forward) failed(err error) error {
	return fmt.Errorf("cannot forward a port to the pod %s: %w", f.pod, err)
}
