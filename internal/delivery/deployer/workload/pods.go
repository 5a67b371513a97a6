package workload

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/kube"
)

// Pods are those of one function.
type Pods struct {
	Site      *Site
	Namespace string
	// Labels is a selector.
	Labels string
	// Keep, if set, narrows them further.
	Keep func(corev1.Pod) bool
}

// List returns the pods as they are now.
func (p Pods) List(ctx context.Context) ([]corev1.Pod, error) {
	pods, err := kube.List[corev1.Pod](ctx, p.Site.Client, kube.Pods, p.Namespace, kube.Selector{Labels: p.Labels})
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return p.Keep != nil && !p.Keep(pod) }), err
}

// ErrNoPod is the error for dialling pods of which none is ready.
var ErrNoPod = errors.New(`no pod of the function is ready; "fnpipe describe" says why`)

// Dial forwards a port of the newest pod that is ready.
func (p Pods) Dial(ctx context.Context, port int) (net.Conn, error) {
	pods, err := p.List(ctx)
	if err != nil {
		return nil, err
	}
	if pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !kube.IsReady(pod) }); len(pods) == 0 {
		return nil, ErrNoPod
	}
	newest := slices.MaxFunc(pods, func(a, b corev1.Pod) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	return p.Site.DialPod(ctx, p.Namespace, newest.Name, port)
}

// Transport sends each request over a new connection. Unlike the API server's proxy,
// a forwarded port leaves headers and bodies as they are.
func Transport(dial func(context.Context) (net.Conn, error)) http.RoundTripper {
	return &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }}
}

// Logs writes one container's lines from each pod. Unless there is just one pod and
// no other can come, each line starts with its pod's name.
func (p Pods) Logs(ctx context.Context, container string, options deploy.LogOptions, out io.Writer) error {
	var (
		writer  = &lineWriter{out: out}
		started = map[string]bool{}
	)
	followers, polling := errgroup.WithContext(ctx)
	err := poll.Until(polling, time.Second, func() (bool, error) {
		pods, err := p.List(polling)
		if options.Follow && len(started) > 0 && kube.MayPass(err) {
			return false, nil
		}
		for _, pod := range pods {
			run, prefix := runOf(pod, container), "["+pod.Name+"] "
			if run == "" || started[run] {
				continue
			}
			started[run] = true
			if len(pods) == 1 && !options.Follow {
				prefix = ""
			}
			copyLog := func() error {
				log, err := p.Site.Logs(polling, p.Namespace, pod.Name, kube.LogOptions{Container: container, Follow: options.Follow, Since: options.Since, Tail: options.Tail})
				if kube.IsNotFound(err) {
					return nil // the pod has just gone
				} else if err != nil {
					return fmt.Errorf("cannot read the log of %s: %w", pod.Name, err)
				}
				defer log.Close()
				return writer.copy(prefix, log)
			}
			if options.Follow {
				followers.Go(copyLog)
			} else {
				err = errors.Join(err, copyLog())
			}
		}
		if err != nil {
			followers.Go(func() error { return err }) // this ends the others
		}
		return !options.Follow, err
	})
	if failure := followers.Wait(); options.Follow && ctx.Err() != nil {
		return nil
	} else if failure != nil {
		return failure
	}
	return err
}

// runOf identifies a container's latest run, or is "" if there is no log to read yet.
func runOf(pod corev1.Pod, container string) string {
	for _, c := range pod.Status.ContainerStatuses {
		if c.Name == container && (c.State.Waiting == nil || c.LastTerminationState.Terminated != nil) {
			return fmt.Sprint(pod.UID, "/", c.RestartCount)
		}
	}
	return ""
}

// lineWriter keeps the lines of several pods whole.
type lineWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *lineWriter) copy(prefix string, from io.Reader) error {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			w.mu.Lock()
			_, writeErr := io.WriteString(w.out, prefix+strings.TrimSuffix(line, "\n")+"\n")
			w.mu.Unlock()
			if writeErr != nil {
				return writeErr
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
