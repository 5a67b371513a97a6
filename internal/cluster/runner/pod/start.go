package pod

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/base/keypair"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/cluster/wrapper"
)

const (
	// knockInterval is how often a starting pod's port is tried. That is seconds sooner than a readiness probe.
	knockInterval = 20 * time.Millisecond
	apiPatience   = 30 * time.Second
	deleteRetry   = 5 * time.Second
)

// start gets a pod and waits for its wrapper.
func (e *Executor) start(b blueprint) (*instance, error) {
	began := time.Now()
	i, pod, err := e.obtain(b)
	if err == nil {
		i, err = i.orStop(e.connect(i, b, pod))
	}
	switch {
	case err != nil:
		startFailures.Inc()
		slog.Warn("a pod did not start", "image", b.image(), "error", err)
	case i.borrowed:
		slog.Info("sharing another replica's pod", "pod", pod.Name, "image", b.image())
	default:
		startSeconds.Observe(time.Since(began).Seconds())
		slog.Info("started a pod", "pod", pod.Name, "image", b.image(), "seconds", time.Since(began).Seconds())
	}
	return i, err
}

func (e *Executor) create(ctx context.Context, b blueprint) (*instance, *corev1.Pod, error) {
	pod, err := e.newPod(b, b.shortName()+"-"+rand.String(10), e.lease.owner())
	if err != nil {
		return nil, nil, err
	}
	e.mu.Lock()
	i := e.track(pod.Name, b.workload)
	e.mu.Unlock()
	i, err = i.orStop(e.client.Create(ctx, pod))
	return i, pod, err
}

func (e *Executor) connect(i *instance, b blueprint, created *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(i.healthy, e.StartTimeout)
	defer cancel()
	serviceHost, err := e.expose(ctx, b, created)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("cannot create a Service for the pod %s: %w", i.name, err)
	}
	err = poll.Until(ctx, knockInterval, func() (bool, error) {
		pod := i.pod.Load()
		if pod == nil || pod.Status.PodIP == "" || fingerprintOf(pod) == "" {
			return false, nil
		}
		address := net.JoinHostPort(cmp.Or(serviceHost, pod.Status.PodIP), strconv.Itoa(wrapper.Port))
		return i.open(ctx, address, keypair.Pinned(e.Identity, fingerprintOf(pod))) == nil, nil
	})
	if err == nil {
		return nil
	}
	if err := context.Cause(i.healthy); err != nil {
		return err
	}
	return fmt.Errorf("the pod %s for %s did not start in %s: %s", i.name, b.image(), e.StartTimeout, holdUp(i.pod.Load()))
}

// expose returns the host of the pod's Service, or "" if pods have none.
func (e *Executor) expose(ctx context.Context, b blueprint, pod *corev1.Pod) (string, error) {
	if b.service == nil {
		return "", nil
	}
	service, err := newService(b.service, pod)
	if err != nil {
		return "", err
	}
	if err = e.client.Create(ctx, service); apierrors.IsAlreadyExists(err) {
		err = e.api.Get(ctx, client.ObjectKeyFromObject(service), service)
	}
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		return service.Name + "." + service.Namespace + ".svc", err
	}
	return service.Spec.ClusterIP, err
}

// remove deletes a pod, however many tries that takes. One that is borrowed is left to its owner, unless it is broken.
func (e *Executor) remove(i *instance, broken bool) {
	if i.borrowed && !broken {
		e.forget(i.name)
		return
	}
	_ = poll.Until(i.exists, deleteRetry, func() (bool, error) { // it fails only when the pod is gone
		if i.exists.Err() != nil {
			return true, nil
		}
		ctx, cancel := context.WithTimeout(i.exists, apiPatience)
		defer cancel()
		err := e.client.Delete(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: i.name}})
		if apierrors.IsNotFound(err) {
			e.forget(i.name)
		} else if err != nil && i.exists.Err() == nil {
			slog.Warn("cannot delete a pod", "pod", i.name, "error", err)
		}
		return err == nil, nil
	})
}
