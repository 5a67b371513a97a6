// Package runnerforward reaches a runner with nothing but a kubeconfig.
package runnerforward

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/executor/remote"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

// tokenLife is the shortest that Kubernetes grants.
const tokenLife = 10 * time.Minute

// Options returns the way to the runner in a namespace: a forwarded port, the
// authority that it publishes, and short-lived tokens of its caller account.
func Options(cluster *kube.Client, namespace string) remote.RunnerOptions {
	f := &forward{cluster: cluster, namespace: namespace}
	return remote.RunnerOptions{Address: fmt.Sprint(runnerapi.Host(namespace), ":", runnerapi.Port), Dial: f.dial, TLS: f.tls, Token: f.token}
}

type forward struct {
	cluster   *kube.Client
	namespace string

	mu      sync.Mutex
	current string
	renewAt time.Time
}

func (f *forward) dial(ctx context.Context) (net.Conn, error) {
	pods, err := kube.List[corev1.Pod](ctx, f.cluster, kube.Pods, f.namespace, kube.Selector{Labels: "app.kubernetes.io/name=" + runnerapi.Name})
	if err != nil {
		return nil, err
	}
	ready := slices.DeleteFunc(pods, func(p corev1.Pod) bool { return !kube.IsReady(p) })
	if len(ready) == 0 {
		return nil, fmt.Errorf("no runner is ready in the namespace %s", f.namespace)
	}
	return f.cluster.DialPod(ctx, f.namespace, ready[rand.IntN(len(ready))].Name, runnerapi.Port)
}

func (f *forward) tls(ctx context.Context) (*tls.Config, error) {
	var public struct{ Data map[string]string }
	if err := f.cluster.Get(ctx, kube.ConfigMaps, f.namespace, runnerapi.Name, &public); err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: x509.NewCertPool()}
	if !config.RootCAs.AppendCertsFromPEM([]byte(public.Data["ca.crt"])) {
		return nil, fmt.Errorf("the ConfigMap %s/%s has no ca.crt", f.namespace, runnerapi.Name)
	}
	return config, nil
}

func (f *forward) token(ctx context.Context) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Now().Before(f.renewAt) {
		return f.current, nil
	}
	request := map[string]any{
		"metadata": metav1.ObjectMeta{Name: runnerapi.CallerAccount},
		"spec":     map[string]any{"audiences": []string{runnerapi.Name}, "expirationSeconds": int(tokenLife.Seconds())},
	}
	var granted struct{ Status struct{ Token string } }
	err := f.cluster.Create(ctx, kube.ServiceAccounts, f.namespace, request, &granted, "token")
	if kube.IsNotFound(err) {
		return "", fmt.Errorf("no runner is installed in the namespace %s: %w", f.namespace, err)
	} else if err != nil {
		return "", err
	}
	f.current, f.renewAt = granted.Status.Token, time.Now().Add(tokenLife/2)
	return f.current, nil
}
