package pod

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

const (
	dialPatience = 5 * time.Second
	// exitLag is how long a wrapper may outlive its function.
	exitLag = 200 * time.Millisecond
	// verdictPatience is how long the kubelet may take to say why a pod stopped answering.
	verdictPatience = 15 * time.Second
)

// instance is one pod.
type instance struct {
	name     string
	workload workload
	// borrowed is set for a pod that another replica made.
	borrowed bool
	remove   func(i *instance, broken bool)
	pod      atomic.Pointer[corev1.Pod]

	// Each of these ends no later than the next. usable ends when the pod should get no
	// further call, healthy when Kubernetes says why, and exists when the object is gone.
	usable, healthy, exists context.Context
	markUnusable            context.CancelFunc
	markFailed, markGone    context.CancelCauseFunc
	stop                    sync.Once

	// These are set before the pool has the instance.
	dial        xfnrpc.Dialer
	krm         *http.Transport
	composition *xfnrpc.Client
}

func newInstance(name string, w workload, remove func(*instance, bool)) *instance {
	i := &instance{name: name, workload: w, remove: remove}
	i.exists, i.markGone = context.WithCancelCause(context.Background())
	i.healthy, i.markFailed = context.WithCancelCause(i.exists)
	i.usable, i.markUnusable = context.WithCancel(i.healthy)
	return i
}

func (i *instance) observe(pod *corev1.Pod) {
	i.pod.Store(pod)
	if err := diagnose(pod, i.workload); err != nil {
		i.markFailed(err)
	}
}

func (i *instance) vanish() { i.markGone(fmt.Errorf("%w: %s is gone", ErrLost, i.name)) }

func (i *instance) Lost() <-chan struct{} { return i.usable.Done() }

func (i *instance) Stop() {
	i.stop.Do(func() {
		broken := i.usable.Err() != nil
		i.markUnusable()
		go func() {
			if i.krm != nil {
				i.krm.CloseIdleConnections()
			}
			if i.composition != nil {
				_ = i.composition.Close()
			}
			i.remove(i, broken)
		}()
	})
}

// orStop returns the instance unless there is an error, which stops it.
func (i *instance) orStop(err error) (*instance, error) {
	if err != nil {
		i.markUnusable()
		i.Stop()
		return nil, err
	}
	return i, nil
}

// open makes the client for a wrapper at an address, if that answers.
func (i *instance) open(ctx context.Context, address string, config *tls.Config) (err error) {
	dial := func(ctx context.Context) (net.Conn, error) {
		return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: dialPatience}, Config: config}).DialContext(ctx, "tcp", address)
	}
	i.dial = dial
	if !i.answers(ctx) {
		return fmt.Errorf("no answer at %s", address)
	}
	if i.workload.Protocol == function.ProtocolComposition {
		i.composition, err = xfnrpc.Connect(ctx, dial)
		return err
	}
	i.krm = &http.Transport{
		DialTLSContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		ForceAttemptHTTP2:  true,
		DisableCompression: true,
		IdleConnTimeout:    5 * time.Minute,
		HTTP2:              &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: time.Minute},
	}
	return nil
}

func (i *instance) answers(ctx context.Context) bool {
	conn, err := i.dial(ctx)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// explain turns a failure of the transport into its cause. A pod that no longer answers leaves its pool.
func (i *instance) explain(ctx context.Context, failure error) error {
	for _, patience := range []time.Duration{exitLag, verdictPatience} {
		select {
		case <-i.healthy.Done():
			return context.Cause(i.healthy)
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(patience):
		}
		if i.usable.Err() == nil && (i.answers(ctx) || ctx.Err() != nil) {
			break
		}
		i.markUnusable()
	}
	return fmt.Errorf("%w: %s: %w", ErrLost, i.name, failure)
}
